//! Faults of NATS and Postgres.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;

use super::schedule::{Fault, Schedule};
use crate::support::{Cluster, NatsAdmin};

/// More than can be written while the limit is lowered, which would otherwise evict records.
const HEADROOM: u64 = 8 << 20;

pub async fn disturb(cluster: &mut Cluster, mut schedule: Schedule) {
    let admin = cluster.nats_admin().await;
    while let Some(fault) = schedule.next(4.0..14.0).await {
        let time = schedule.seconds(0.5..6.0);
        let strike = async {
            match fault {
                Fault::NatsLeaderDies => {
                    cluster.kill_nats(cluster.nats_named(&admin.leader("geomcp_log").await));
                    sleep(time * 2).await;
                    cluster.start_nats().await;
                }
                Fault::AllNatsRestart => {
                    (0..3).for_each(|server| cluster.kill_nats(server));
                    sleep(time / 2).await;
                    cluster.start_nats().await;
                }
                Fault::PostgresRestarts => {
                    let mut postgres = cluster.postgres_process.take().unwrap();
                    tokio::task::spawn_blocking(move || postgres.stop()).await.unwrap().unwrap();
                    sleep(time / 2).await;
                    cluster.start_postgres().await;
                }
                _ => fill_log(&admin, time).await,
            }
            admin.until_all_replicated().await;
        };
        schedule.during(fault, strike).await;
    }
}

/// Lowers the log's limit and writes up to it, so that JetStream itself refuses records.
async fn fill_log(admin: &NatsAdmin, time: Duration) {
    let info = admin.api("STREAM.INFO.geomcp_log", &json!({})).await;
    let mut lowered = info["config"].clone();
    lowered["max_bytes"] = json!(info["state"]["bytes"].as_u64().unwrap() + HEADROOM);
    admin.api("STREAM.UPDATE.geomcp_log", &lowered).await;
    admin.fill_log().await;
    sleep(time).await;
    admin.remove_filler().await;
    admin.api("STREAM.UPDATE.geomcp_log", &info["config"]).await;
}
