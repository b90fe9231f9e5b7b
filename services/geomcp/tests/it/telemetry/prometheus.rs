//! The chart's dashboard and alerts, against a real Prometheus.

use std::fs;

use geomcp::dev::{Process, free_port};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{Cluster, Mcp, eventually, http};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../helm/files");

struct Prometheus {
    url: String,
    _process: Process,
}

impl Prometheus {
    /// Restarts every node with a metrics listener, and scrapes them.
    async fn watch(cluster: &mut Cluster) -> Self {
        let mut targets = Vec::new();
        for node in [&mut cluster.base, &mut cluster.workers[0], &mut cluster.edges[0]] {
            targets.push(format!("127.0.0.1:{}", free_port().unwrap()));
            node.env.insert("GEOMCP_METRICS_LISTEN".into(), targets.last().unwrap().clone());
            node.kill().await;
            node.start().await;
        }
        let config = json!({
            "global": { "scrape_interval": "500ms", "evaluation_interval": "500ms" },
            "rule_files": [format!("{FILES}/alerts.yaml")],
            "scrape_configs": [{ "job_name": "geomcp", "static_configs": [{ "targets": targets }] }],
        });
        let dir = cluster.dir.path();
        fs::write(dir.join("prometheus.yml"), config.to_string()).unwrap();
        let address = format!("127.0.0.1:{}", free_port().unwrap());
        let mut command = Process::command("prometheus");
        command.current_dir(dir).args(["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]);
        command.args(["--web.listen-address", &address]);
        let process = Process::spawn(&mut command, &dir.join("prometheus.log")).unwrap();
        let url = format!("http://{address}");
        let is_ready = async || {
            let reply = http().get(format!("{url}/-/ready")).send().await;
            reply.is_ok_and(|reply| reply.status().is_success())
        };
        let process = process.ready(is_ready).await.unwrap();
        Self { url, _process: process }
    }

    async fn get(&self, path: &str, query: &str) -> Value {
        let request = http().get(format!("{}/api/v1/{path}", self.url)).query(&[("query", query)]);
        let mut reply: Value = request.send().await.unwrap().json().await.unwrap();
        assert_eq!(reply["status"], "success", "{query}: {reply}");
        reply["data"].take()
    }

    async fn until_data(&self, query: &str) {
        let has_data = async || {
            let series = self.get("query", query).await["result"].take();
            series.as_array().unwrap().iter().any(|series| series["value"][1] != "NaN")
        };
        eventually(query, has_data).await;
    }

    /// The alerts' expressions without their thresholds, which healthy data is filtered out by.
    async fn alert_queries(&self) -> Vec<String> {
        let groups = self.get("rules", "").await["groups"].take();
        let without_threshold = |rule: &Value| {
            let query = rule["query"].as_str().unwrap();
            query.rsplitn(3, ' ').last().unwrap().to_owned()
        };
        groups[0]["rules"].as_array().unwrap().iter().map(without_threshold).collect()
    }
}

fn dashboard_queries() -> Vec<String> {
    let dashboard = fs::read_to_string(format!("{FILES}/dashboard.json")).unwrap();
    let dashboard = dashboard.replace("$__rate_interval", "5m").replace("$namespace", ".*");
    let dashboard: Value = serde_json::from_str(&dashboard).unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let targets = panels.filter_map(|panel| panel["targets"].as_array()).flatten();
    targets.map(|target| target["expr"].as_str().unwrap().into()).collect()
}

/// A little of everything that the dashboard shows.
async fn work(client: &Mcp) {
    let client = client.initialized().await;
    client.call("search", json!({})).await;
    let mut events = client.stream(1, "watch_events", json!({ "wait_seconds": 1 })).await;
    events.event().await.unwrap();
    client.resume(&events).await.rest().await;
}

#[tokio::test]
async fn every_query_of_the_dashboard_and_the_alerts_has_data() {
    let mut cluster = Cluster::with().edges(1).workers(1).start().await;
    let prometheus = Prometheus::watch(&mut cluster).await;
    let client = cluster.client(&cluster.tenant("acme").await);
    assert_eq!(http().get(format!("{}/metrics", client.url)).send().await.unwrap().status(), 404);

    // A rate needs a series to be seen, and then to grow.
    prometheus.until_data("count(up == 1) == 3").await;
    work(&client).await;
    prometheus
        .until_data(r#"geomcp_worker_call_duration_seconds_count{geomcp_lane="durable"}"#)
        .await;
    cluster.new_key("acme").await;
    work(&client).await;
    cluster.postgres_process = None;
    let is_alerting = async || {
        let search = json!({ "name": "search" });
        assert_eq!(client.send(1, "tools/call", search).await.status(), 503);
        tokio::time::sleep(std::time::Duration::from_millis(250)).await;
        let alerts = prometheus.get("alerts", "").await.to_string();
        alerts.contains("GeomcpPostgresUnreachable") && alerts.contains("GeomcpCallsFailing")
    };
    eventually("the outage raises its alerts", is_alerting).await;

    let (dashboard, alerts) = (dashboard_queries(), prometheus.alert_queries().await);
    assert!(dashboard.len() >= 20 && alerts.len() >= 10);
    for query in dashboard.iter().chain(&alerts) {
        prometheus.until_data(query).await;
    }

    cluster.workers[0].signal(Signal::SIGKILL);
    cluster.kill_nats(0);
    for alert in ["GeomcpProcessDown", "GeomcpNatsUnreachable"] {
        prometheus.until_data(&format!(r#"ALERTS{{alertname="{alert}"}}"#)).await;
    }
}
