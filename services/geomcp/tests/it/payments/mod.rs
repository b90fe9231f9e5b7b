//! Priced tools, against the official x402 facilitator over a token kept in memory.

mod admission;
mod leaving;
mod plans;
mod settlement;
mod shop;

use reqwest::Method;
use serde_json::{Value, json};

use self::shop::{SELLER, Shop};
use crate::support::{Proxy, eventually, http, node, output_of, python};

#[tokio::test]
async fn the_official_clients_pay_in_both_forms_and_usage_has_the_receipts() {
    let shop = Shop::open().await;
    let (cluster, proxy) = (&shop.cluster, Proxy::start(&shop.cluster, None).await);
    let mut given = Vec::new();
    for client in [node, python].into_iter().zip(["pay.mjs", "pay.py"]) {
        let printed = output_of(&mut client.0(client.1, &proxy.url, &shop.tenant)).await;
        given.extend(serde_json::from_str::<Vec<Value>>(&printed).unwrap());
    }
    shop.assert_charged(5).await;
    let (transfers, kept) = (shop.settlements().await.1, shop.receipts(&["settled"; 5]).await);
    for (n, transfer) in transfers.iter().enumerate() {
        let (units, amount) = if n == 1 { ("250000", "0.25") } else { ("10000", "0.01") };
        assert_eq!(
            [&transfer["to"], &transfer["value"], &kept[n]["amount"]],
            [SELLER, units, amount]
        );
        for receipt in [&given[n], &kept[n]] {
            assert_eq!(receipt["transaction"], transfer["hash"]);
            assert_eq!(receipt["payer"], transfer["from"]);
        }
    }

    let totals = async |tool: &str| {
        let usage = cluster.json(&["usage"]).await;
        let rows = usage.as_array().unwrap().iter().filter(|row| row["tool"] == tool);
        rows.fold((0, 0, 0), |(calls, paid, cents), row| {
            let revenue: f64 = row["revenue"].as_str().unwrap().parse().unwrap();
            let count = |name: &str| row[name].as_u64().unwrap();
            (
                calls + count("calls"),
                paid + count("paid_calls"),
                cents + (revenue * 100.0).round() as u64,
            )
        })
    };
    eventually("the paid calls in usage", async || totals("search").await == (4, 4, 4)).await;
    eventually("the free ones", async || totals("aggregate").await == (3, 0, 0)).await;
    assert_eq!(cluster.succeed(&["usage", "--receipts", "--csv"]).await.lines().count(), 6);
    assert_eq!(cluster.json(&["usage", "--receipts", "--to", "1h"]).await, json!([]));

    cluster.tenant("other").await;
    for (tenant, expected) in [("acme", kept), ("other", json!([]))] {
        let key = cluster.key_with(tenant, &["--scopes", "manage"]).await.key;
        let url = format!("{}/manage/receipts?tenant=acme", cluster.base.url);
        let response = http().request(Method::GET, url).bearer_auth(key).send().await.unwrap();
        assert_eq!(response.json::<Value>().await.unwrap()["receipts"], expected);
    }
}
