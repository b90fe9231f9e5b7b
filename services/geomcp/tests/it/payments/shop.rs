//! A cluster with a facilitator and a tenant that has prices.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Child,
};

use crate::support::{Cluster, Mcp, Tenant, eventually, http, node};

pub const SELLER: &str = "0x209693Bc6afc0C5328bA36FaF03C514EF312287C";
pub const TERMS: &[&str] = &[
    "--toolsets=geo,calculator,conformance",
    "--price=search=0.01,export_events=0.5,calculate=0.25,demo_progress=0.02",
    "--price=confirm_delete=0.03",
    "--pay-to",
    SELLER,
];

pub struct Shop {
    pub cluster: Cluster,
    pub tenant: Tenant,
    /// Of 2025-11-25, with a session, at the first edge.
    pub client: Mcp,
    pub facilitator: Child,
    url: String,
}

impl Shop {
    pub async fn open() -> Self {
        let nobody = Tenant { name: String::new(), key: String::new(), key_id: String::new() };
        let mut facilitator =
            node("facilitator.mjs", "", &nobody).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(facilitator.stdout.take().unwrap()).lines();
        let url = lines.next_line().await.unwrap().expect("the facilitator starts");
        let cluster = Cluster::with().edges(2).workers(1).env("GEOMCP_X402__FACILITATOR_URL", &url);
        let cluster = cluster.env("GEOMCP_X402__TIMEOUT", "8s").start().await;
        let tenant = cluster.tenant_with("acme", TERMS).await;
        cluster.insert_numbered(&tenant, 3).await;
        let client = cluster.client(&tenant).initialized().await;
        Self { cluster, tenant, client, facilitator, url }
    }

    pub fn at_other_edge(&self) -> Mcp {
        self.client.at(&self.cluster.edges[1])
    }

    async fn ask(&self, path: &str, body: Value) -> Value {
        let response = http().post(format!("{}{path}", self.url)).json(&body).send().await;
        response.unwrap().json().await.unwrap()
    }

    /// One of `facilitator.mjs`'s faults, or "" for none.
    pub async fn fault(&self, fault: &str) {
        self.ask("/test", json!({ "fault": fault })).await;
    }

    /// How often the facilitator was asked to settle, and what the token's contract moved.
    pub async fn settlements(&self) -> (u64, Vec<Value>) {
        let state = self.ask("/test", json!({})).await;
        (state["settles"].as_u64().unwrap(), state["transfers"].as_array().unwrap().clone())
    }

    pub async fn assert_charged(&self, times: usize) {
        let (asked, transfers) = self.settlements().await;
        assert_eq!((asked as usize, transfers.len()), (times, times));
    }

    /// A payment for what the tool asks, with `changes` made to it before it is signed.
    pub async fn sign(&self, tool: &str, changes: Value) -> Value {
        let demand = self.client.result("tools/call", json!({ "name": tool })).await;
        let accepted = &demand["structuredContent"]["accepts"][0];
        self.ask("/sign", json!({ "accepted": accepted, "changes": changes })).await
    }

    /// The parameters of a call with a fresh payment.
    pub async fn order(&self, tool: &str, arguments: Value) -> Value {
        let payment = self.sign(tool, json!({})).await;
        json!({ "name": tool, "arguments": arguments, "_meta": { "x402/payment": payment } })
    }

    /// How many durable calls there have ever been. No priced tool runs without one.
    pub async fn calls_queued(&self) -> u64 {
        self.cluster.jetstream("geomcp_queue").await.cached_info().state.last_sequence
    }

    /// Waits until the receipts have these statuses, oldest first.
    pub async fn receipts(&self, statuses: &[&str]) -> Value {
        let list = async || self.cluster.json(&["usage", "--receipts"]).await;
        let matches = async || {
            let receipts = list().await;
            receipts.as_array().unwrap().iter().map(|receipt| &receipt["status"]).eq(statuses)
        };
        eventually(&format!("receipts that are {statuses:?}"), matches).await;
        list().await
    }
}

pub fn sum() -> Value {
    json!({ "a": 1000, "b": 234, "op": "add" })
}

pub fn steps(steps: u32) -> Value {
    json!({ "steps": steps, "delay_ms": 200 })
}

pub fn receipt(result: &Value) -> &Value {
    &result["_meta"]["x402/payment-response"]
}

/// Checks that a result is a demand for payment and nothing else.
#[track_caller]
pub fn assert_demands(result: &Value, reason: &str) {
    let demand = &result["structuredContent"];
    assert!(demand["error"].as_str().is_some_and(|error| error.contains(reason)), "{result}");
    assert_eq!((&result["isError"], &demand["x402Version"]), (&json!(true), &json!(2)));
    assert_eq!(result["content"], json!([{ "type": "text", "text": demand.to_string() }]));
}
