use crate::support::{Cluster, Proxy, node, output_of};

const UNSCORED: [&str; 15] = [
    "server-sse-polling",
    "server-session-lifecycle",
    "json-schema-2020-12",
    "http-header-validation",
    "http-custom-header-server-validation",
    "tasks-lifecycle",
    "tasks-capability-negotiation",
    "tasks-wire-fields",
    "tasks-request-state-removal",
    "tasks-mrtr-input",
    "tasks-request-headers",
    "tasks-dispatch-and-envelope",
    "tasks-status-notifications",
    "tasks-required-task-error",
    "tasks-mrtr-composition",
];

/// Runs the suite once for each selection, and returns what it printed.
async fn run(selections: &[[&str; 2]]) -> Vec<String> {
    let cluster = Cluster::of_two().await;
    let tenant = cluster.full_tenant("acme").await;
    let proxy = Proxy::start(&cluster, Some(&tenant.key)).await;
    let mut reports = Vec::new();
    for selection in selections {
        let mut command = node("node_modules/.bin/conformance", &proxy.url, &tenant);
        command.args(["server", "--url", &format!("{}/mcp", proxy.url)]).args(selection);
        let report = output_of(&mut command).await;
        println!("{report}");
        reports.push(report);
    }
    reports
}

#[tokio::test]
async fn scored_2025_11_25() {
    let report = run(&[["--requirements", "2025-11-25"]]).await.remove(0);
    assert!(report.contains("TODO"), "{report}");
}

#[tokio::test]
async fn scored_2026_07_28() {
    let report = run(&[["--requirements", "2026-07-28"]]).await.remove(0);
    assert!(report.contains("TODO"), "{report}");
}

#[tokio::test]
async fn unscored() {
    for report in run(&UNSCORED.map(|name| ["--scenario", name])).await {
        assert!(report.contains("0 failed, 0 warnings"), "{report}");
    }
}
