//! Which payments run a tool.

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use super::shop::{Shop, TERMS, assert_demands, receipt, sum};
use crate::support::STATELESS;

#[tokio::test]
async fn a_missing_or_bad_payment_never_runs_the_tool() {
    let shop = Shop::open().await;
    let now = jiff::Timestamp::now().as_second();
    let signed = async |changes: Value| shop.sign("calculate", changes).await;
    let altered = async |pointer: &str, value: Value| {
        let mut payment = signed(json!({})).await;
        *payment.pointer_mut(pointer).unwrap() = value;
        payment
    };
    let stranger = json!(format!("0x{}", "12".repeat(20)));
    let other_nonce = json!(format!("0x{}", "ab".repeat(32)));
    let cases = [
        (Value::Null, 402, "payment required"),
        (signed(json!({ "value": "249999" })).await, 402, "value_mismatch"),
        (shop.sign("search", json!({})).await, 402, "value_mismatch"),
        (signed(json!({ "validBefore": (now - 1).to_string() })).await, 402, "expired"),
        (signed(json!({ "validBefore": (now * 2).to_string() })).await, 402, "must end within"),
        (signed(json!({ "validAfter": (now + 600).to_string() })).await, 402, "not valid yet"),
        (signed(json!({ "to": stranger })).await, 402, "recipient_mismatch"),
        (altered("/accepted/network", json!("eip155:84532")).await, 402, "invalid_network"),
        (altered("/x402Version", json!(1)).await, 402, "invalid_x402_version"),
        // Only the facilitator can tell that these two are forged.
        (altered("/payload/authorization/from", stranger.clone()).await, 402, "signature"),
        (altered("/payload/authorization/nonce", other_nonce).await, 402, "signature"),
        (altered("/payload/authorization/nonce", json!("0x*.>")).await, 400, "invalid_payload"),
        (json!("paid"), 400, "invalid_payload"),
    ];
    let call = |params: &Value| json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let unpaid = json!({ "name": "calculate", "arguments": sum() });
    for (payment, status, reason) in cases {
        let mut params = unpaid.clone();
        params["_meta"] = json!({ "x402/payment": payment });
        for client in [shop.client.clone(), shop.cluster.client(&shop.tenant).speaking(STATELESS)] {
            assert_demands(&client.result("tools/call", params.clone()).await, reason);
        }
        let old = shop.cluster.client(&shop.tenant).speaking("2025-03-26");
        let batch: Value = old.post(&json!([call(&params)])).await.json().await.unwrap();
        assert_demands(&batch[0]["result"], reason);

        let mut request = shop.client.http(Method::POST).query(&[("x402", "http")]);
        if !payment.is_null() {
            request =
                request.header("payment-signature", BASE64_STANDARD.encode(payment.to_string()));
        }
        let response = request.json(&call(&unpaid)).send().await.unwrap();
        assert_eq!(response.status(), status, "{reason}");
        let demand = BASE64_STANDARD.decode(&response.headers()["payment-required"]).unwrap();
        assert!(String::from_utf8(demand).unwrap().contains(reason));
    }
    let order = shop.order("calculate", sum()).await;
    shop.fault("broke").await;
    assert_demands(&shop.client.result("tools/call", order).await, "insufficient");
    let task =
        shop.client.request("tools/call", json!({ "name": "demo_progress", "task": {} })).await;
    assert_eq!(task["error"]["data"]["accepts"][0]["amount"], "20000");
    assert_eq!(shop.calls_queued().await, 0);
    shop.assert_charged(0).await;
}

/// The same authorisation in other letters and digits.
fn respelt(order: &Value) -> Value {
    let mut order = order.clone();
    let payload = &mut order["_meta"]["x402/payment"]["payload"];
    for pointer in ["/signature", "/authorization/from", "/authorization/nonce"] {
        let field = payload.pointer_mut(pointer).unwrap();
        *field = format!("0x{}", field.as_str().unwrap()[2..].to_uppercase()).into();
    }
    payload["authorization"]["value"] = json!("0250000");
    payload["permit2Authorization"] = json!({ "nonce": "1" });
    order
}

#[tokio::test]
async fn one_payment_buys_one_call_at_two_edges_at_once() {
    const ROUNDS: usize = 5;
    let shop = Shop::open().await;
    let edges = [shop.client.clone(), shop.at_other_edge()];
    for _ in 0..ROUNDS {
        let order = shop.order("calculate", sum()).await;
        let spellings = [respelt(&order), order];
        let repeats = (0..8).map(|n| edges[n % 2].result("tools/call", spellings[n / 4].clone()));
        let results = join_all(repeats).await;
        assert_eq!(results[0]["structuredContent"]["result"], 1234.0);
        assert!(results.iter().all(|result| *result == results[0]), "{results:?}");

        let mut rivals = [(); 8].map(|()| Value::Null);
        let order = shop.order("calculate", sum()).await;
        for (n, rival) in rivals.iter_mut().enumerate() {
            *rival = if n < 4 { respelt(&order) } else { order.clone() };
            rival["arguments"]["a"] = json!(n);
        }
        let rivals = rivals.into_iter().zip(edges.iter().cycle());
        let results = join_all(rivals.map(|(rival, edge)| edge.result("tools/call", rival))).await;
        let (paid, declined): (Vec<_>, Vec<_>) =
            results.iter().partition(|result| receipt(result)["success"] == true);
        assert_eq!(paid.len(), 1);
        declined.into_iter().for_each(|result| assert_demands(result, "payment_already_used"));
    }
    assert_eq!(shop.calls_queued().await as usize, 2 * ROUNDS);
    shop.assert_charged(2 * ROUNDS).await;
}

#[tokio::test]
async fn a_failed_tool_is_not_charged_and_its_payment_serves_nobody_else() {
    let shop = Shop::open().await;
    let order = shop.order("calculate", json!({ "a": 1, "b": 0, "op": "divide" })).await;
    let failed = shop.client.result("tools/call", order.clone()).await;
    assert_eq!((&failed["isError"], receipt(&failed)), (&json!(true), &Value::Null));
    assert_eq!(shop.at_other_edge().result("tools/call", order.clone()).await, failed);
    // The chain has not seen this payment, so only the ledger can refuse it.
    for stranger in
        [shop.cluster.new_key("acme").await, shop.cluster.tenant_with("twin", TERMS).await]
    {
        let result = shop.cluster.client(&stranger).result("tools/call", order.clone()).await;
        assert_demands(&result, "payment_already_used");
    }
    assert_eq!(shop.calls_queued().await, 1);

    let mut stream = shop.order("export_events", json!({ "delivery": "stream" })).await;
    stream["_meta"]["progressToken"] = json!(1);
    let response = shop.client.send(1, "tools/call", stream).await;
    let messages = crate::support::Events::of(response).rest().await;
    assert!(messages.len() == 1 && messages[0]["result"]["isError"] == true, "{messages:?}");
    shop.assert_charged(0).await;
}

#[tokio::test]
async fn rounds_of_input_share_one_payment() {
    let shop = Shop::open().await;
    let client = shop.cluster.client(&shop.tenant).speaking(STATELESS);
    let client = client.declaring(json!({ "elicitation": {} }));
    let mut order = shop.order("confirm_delete", json!({})).await;
    let asked = client.result("tools/call", order.clone()).await;
    assert_eq!(asked["resultType"], "input_required");
    shop.assert_charged(0).await;

    order["requestState"] = asked["requestState"].clone();
    order["inputResponses"] =
        json!({ "confirm": { "action": "accept", "content": { "confirm": true } } });
    let mut unpaid = order.clone();
    unpaid["_meta"] = json!({});
    assert_demands(&client.result("tools/call", unpaid).await, "payment required");
    let result = client.at(&shop.cluster.edges[1]).result("tools/call", order).await;
    assert_eq!(receipt(&result)["success"], true, "{result}");
    shop.assert_charged(1).await;
}
