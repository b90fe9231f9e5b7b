//! Looks at a cluster from behind, and fills its tables.

use async_nats::{ConnectOptions, jetstream, jetstream::stream::Stream};
use serde_json::Value;

use super::{Cluster, Tenant, cluster::PASSWORD, eventually};

impl Cluster {
    pub async fn nats(&self) -> async_nats::Client {
        let options = ConnectOptions::with_user_and_password("geomcp".into(), PASSWORD.into());
        let urls: Vec<_> = self.base.env["GEOMCP_NATS__URL"].split(',').collect();
        options.connect(urls).await.unwrap()
    }

    pub async fn jetstream(&self, stream: &str) -> Stream {
        jetstream::new(self.nats().await).get_stream(stream).await.unwrap()
    }

    pub async fn stored_messages(&self, stream: &str) -> u64 {
        self.jetstream(stream).await.cached_info().state.messages
    }

    /// Waits until this many durable calls are queued or running.
    pub async fn until_calls_in_flight(&self, count: u64) {
        let holds = async || self.stored_messages("geomcp_queue").await == count;
        eventually(&format!("{count} calls in flight"), holds).await;
    }

    pub async fn subscriptions(&self) -> u64 {
        let reply = self.nats().await.request("$SYS.REQ.ACCOUNT.PING.CONNZ", "".into()).await;
        let reply: Value = serde_json::from_slice(&reply.unwrap().payload).unwrap();
        let connections = reply["data"]["connections"].as_array().unwrap().iter();
        let ours = connections.filter(|connection| connection["name"] == "geomcp");
        ours.map(|connection| connection["subscriptions"].as_u64().unwrap()).sum()
    }

    /// Inserts events whose payloads count `n` up from 1, newest first.
    pub async fn insert_numbered(&self, tenant: &Tenant, count: i32) {
        let insert = sqlx::query(
            "INSERT INTO geo_events (tenant, region, event_type, severity, occurred_at, payload)
             SELECT $1, 'JP', 'earthquake', 'info', now() - n * interval '1 second',
                    json_build_object('n', n)
             FROM generate_series(1, $2) n",
        );
        insert.bind(&tenant.name).bind(count).execute(&mut self.sql().await).await.unwrap();
    }
}
