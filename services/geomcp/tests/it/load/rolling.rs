use std::process::Stdio;

use futures::future::join_all;
use nix::sys::signal::Signal;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::support::{Cluster, Proxy, STATELESS, node, python};

#[tokio::test]
async fn a_restart_of_every_edge_and_worker_fails_no_call_of_the_official_clients() {
    let cluster = Cluster::with().edges(3).workers(3).env("GEOMCP_DRAIN_DELAY", "1s");
    let mut cluster = cluster.start().await;
    let flags = ["--unlimited", "--toolsets", "geo,calculator,conformance"];
    let (tenant, proxy) =
        (cluster.tenant_with("acme", &flags).await, Proxy::start(&cluster, None).await);
    let typescript = |sdk| {
        let mut command = node("steady.mjs", &proxy.url, &tenant);
        command.env("TEST_SDK", sdk);
        command
    };
    let start = async |(mut command, revision): (Command, &str)| {
        command.env("TEST_TRANSPORT", "http").env("TEST_REVISION", revision);
        let mut client = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(client.stdout.take().unwrap()).lines();
        assert_eq!(lines.next_line().await.unwrap().as_deref(), Some("calling"), "{command:?}");
        let script = command.as_std().get_args().last().unwrap().display();
        (format!("{script} {revision}"), client, lines)
    };
    let clients = [
        (typescript("1"), "2025-06-18"),
        (typescript("1"), "2025-11-25"),
        (typescript("2"), "2025-11-25"),
        (typescript("2"), STATELESS),
        (python("steady.py", &proxy.url, &tenant), "2025-11-25"),
        (python("steady.py", &proxy.url, &tenant), STATELESS),
    ];
    let clients = join_all(clients.map(start)).await;

    for (edge, worker) in cluster.edges.iter_mut().zip(&mut cluster.workers) {
        let restarts = [edge, worker].map(async |node| {
            assert!(node.end(Signal::SIGTERM).await.success());
            assert!(!node.log().contains("time is up"));
            node.start().await;
        });
        join_all(restarts).await;
    }
    let ends = clients.into_iter().map(async |(name, mut client, mut lines)| {
        // Waiting closes its input, which tells it to stop.
        assert!(client.wait().await.unwrap().success(), "{name}");
        let calls: u32 = lines.next_line().await.unwrap().unwrap().parse().unwrap();
        println!("{calls} calls: {name}");
    });
    join_all(ends).await;
}
