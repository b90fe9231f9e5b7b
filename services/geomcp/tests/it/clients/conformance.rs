use crate::support::{Cluster, Proxy, node, output_of};

/// Runs a revision's scenarios. The suite's exit status ignores the unscored ones; this does not.
async fn assert_conforms(revision: &str, scored: usize, unscored: usize) {
    let cluster = Cluster::of_two().await;
    let tenant = cluster.full_tenant("acme").await;
    let proxy = Proxy::start(&cluster, Some(&tenant.key)).await;
    let mut command = node("node_modules/.bin/conformance", &proxy.url, &tenant);
    command.args(["server", "--url", &format!("{}/mcp", proxy.url), "--requirements", revision]);
    let report = output_of(&mut command).await;
    let passed = report.lines().filter(|line| line.starts_with('✓')).count();
    assert_eq!(passed, scored + unscored, "{report}");
    assert!(report.contains(&format!("{unscored} scenario(s) run, 0 failing")), "{report}");
}

#[tokio::test]
async fn revision_2025_11_25() {
    assert_conforms("2025-11-25", 30, 3).await;
}

#[tokio::test]
async fn revision_2026_07_28() {
    assert_conforms("2026-07-28", 37, 13).await;
}
