//! `geomcp import` and the rest of the ingest role.

mod command;
mod management;
mod protocols;
mod revisions;

use std::process::{Output, Stdio};

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::support::{Cluster, Tenant};

/// A cluster, and a tenant that imports into it.
pub struct Desk {
    pub cluster: Cluster,
    pub tenant: Tenant,
}

impl Desk {
    pub async fn open() -> Self {
        Self::on(Cluster::start().await).await
    }

    async fn on(cluster: Cluster) -> Self {
        Self { tenant: cluster.tenant("desk").await, cluster }
    }

    pub async fn run(&self, arguments: &[&str], input: &str) -> Output {
        let mut command = self.cluster.command_as(&self.tenant, arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command that is refused may end before it has read its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes()).await;
        child.wait_with_output().await.unwrap()
    }

    /// What a command prints, as JSON.
    pub async fn succeed(&self, arguments: &[&str], input: &str) -> Value {
        let output = self.run(arguments, input).await;
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap_or_default()
    }

    async fn assert_fails(&self, arguments: &[&str], input: &str, part: &str) {
        let output = self.run(arguments, input).await;
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(part), "{output:?}");
    }

    /// Imports into the source `feed`.
    async fn import(&self, file: &str) -> [u64; 5] {
        counts(&self.succeed(&["import", "-", "--source", "feed", "--json"], file).await)
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.cluster.client(&self.tenant).call(tool, arguments).await
    }

    pub async fn count(&self, filter: Value) -> u64 {
        self.call("aggregate", filter).await["total"].as_u64().unwrap()
    }

    pub async fn fetch(&self, id: &str) -> Value {
        self.call("fetch", json!({ "id": id })).await
    }
}

/// A report's inserted, updated, unchanged, repeated and rejected.
pub fn counts(report: &Value) -> [u64; 5] {
    ["inserted", "updated", "unchanged", "repeated", "rejected"]
        .map(|name| report[name].as_u64().unwrap())
}

/// A table with an event for each number, many of them at the same time.
fn table(numbers: impl Iterator<Item = u64>) -> String {
    let rows = numbers.map(|n| format!("e{n},2025-01-{:02},{n}\n", 1 + n % 3));
    format!("id,time,n\n{}", rows.collect::<String>())
}
