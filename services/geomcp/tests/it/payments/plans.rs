//! Setting prices, and what they change besides calls.

use serde_json::json;

use super::shop::{SELLER, Shop, receipt};
use crate::{
    platform::deletion::traces,
    support::{Cluster, eventually},
};

#[tokio::test]
async fn prices_are_checked_and_merged_and_hold_without_a_facilitator() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.tenant("acme").await);
    let mistyped = SELLER.replace("2096", "2069");
    for (flags, complaint) in [
        (vec!["--price=search=1"], "--pay-to"),
        (vec!["--price=serach=1", "--pay-to", SELLER], "no worker has served a tool `serach`"),
        (vec!["--price=search=0.0000001", "--pay-to", SELLER], "six digits"),
        (vec!["--price=search=1", "--pay-to", &mistyped], "checksum"),
    ] {
        for command in [["tenant", "update", "acme"], ["tenant", "create", "new"]] {
            let output =
                cluster.command(&[&command[..], &flags[..]].concat()).output().await.unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(!output.status.success() && said.contains(complaint), "{said}");
        }
    }
    let update = async |flags: &[&str]| {
        cluster.json(&[&["tenant", "update", "acme"][..], flags].concat()).await["plan"].take()
    };
    update(&["--price=search=0.010,aggregate=2", "--pay-to", &SELLER.to_lowercase()]).await;
    let plan = update(&["--price=fetch=1", "--price=aggregate=0", "--unlimited"]).await;
    assert_eq!(plan["prices"], json!({ "fetch": "1", "search": "0.01" }));
    assert_eq!(plan["pay_to"], SELLER);

    let listed = async || client.result("tools/list", json!({})).await["tools"][0].take();
    eventually("the price", async || listed().await["_meta"]["geomcp/price"]["amount"] == "0.01")
        .await;
    let refused = client.request("tools/call", json!({ "name": "search" })).await;
    assert!(refused["error"]["message"].as_str().unwrap().contains("x402.facilitator_url"));
    let region = client.send(1, "resources/read", json!({ "uri": "geo://regions/JP" })).await;
    assert_eq!(region.status(), 403);

    assert!(update(&["--price=search=0,fetch=0"]).await["prices"].is_null());
    eventually("no price", async || listed().await["_meta"]["geomcp/price"].is_null()).await;
    client.call("search", json!({})).await;
    client.read("geo://regions/JP").await;
}

#[tokio::test]
async fn a_deleted_tenant_leaves_no_payment() {
    let shop = Shop::open().await;
    let result = shop.client.result("tools/call", shop.order("search", json!({})).await).await;
    assert_eq!(receipt(&result)["success"], true);
    shop.receipts(&["settled"]).await;
    let log = shop.cluster.jetstream("geomcp_log").await;
    let is_reserved =
        async || log.get_last_raw_message_by_subject("geomcp.log._payments.*").await.is_ok();
    assert!(
        is_reserved().await && traces(&shop.cluster, "acme").await.contains(&"receipts".into())
    );

    shop.cluster.succeed(&["tenant", "delete", "acme", "--yes"]).await;
    eventually("no trace", async || traces(&shop.cluster, "acme").await.is_empty()).await;
    assert!(!is_reserved().await);
}
