use std::{
    process::Stdio,
    sync::atomic::{AtomicU64, Ordering},
};

use axum::{
    Router,
    body::Body,
    http::{HeaderMap, StatusCode},
    routing::get,
};
use futures::{StreamExt, stream};
use serde_json::json;

use super::{Desk, table};
use crate::support::eventually;

#[tokio::test]
async fn a_dry_run_writes_nothing_and_rejections_fail_the_command() {
    let desk = Desk::open().await;
    let path = desk.cluster.dir.path().join("River Levels.csv");
    std::fs::write(&path, "Nr;Tag;Pegel\n1;31.01.2024;2,5\n2;soon;3\n").unwrap();
    let import = [
        "import",
        path.to_str().unwrap(),
        "--map",
        "id=Nr",
        "--map",
        "time=Tag",
        "--timezone",
        "-08:00",
    ];

    let rehearsal = desk.run(&[&import[..], &["--dry-run"]].concat(), "").await;
    let shown = String::from_utf8(rehearsal.stdout).unwrap();
    assert!(shown.contains("occurred_at  <- Tag") && shown.contains(r#""pegel":2.5"#), "{shown}");
    assert_eq!(desk.count(json!({})).await, 0);

    let output = desk.run(&import, "").await;
    let shown = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(shown.contains("rejected row 3: `soon`") && shown.contains("1 inserted"), "{shown}");
    assert_eq!(desk.fetch("river-levels:1").await["occurred_at"], "2024-01-31T08:00:00Z");
}

#[tokio::test]
async fn a_refusal_reaches_the_user_and_writes_nothing() {
    let mut desk = Desk::open().await;
    let import = ["import", "-", "--source", "feed"];
    desk.assert_fails(&["import", "-"], &table(0..1), "--source").await;
    desk.assert_fails(&["import", "absent.csv"], "", "cannot read absent.csv").await;
    desk.assert_fails(&import, &(table(0..3000) + "x,01/02/2024,1\n"), "--date-order").await;
    assert_eq!(desk.count(json!({})).await, 0);
    desk.tenant.key.push('x');
    desk.assert_fails(&import, &table(0..1_000_000), "key is not valid").await;
}

/// Serves a feed that gains an event with each request and fails the second, and one that breaks.
async fn serve_feeds() -> String {
    static REQUESTS: AtomicU64 = AtomicU64::new(1);
    let live = async |headers: HeaderMap| match REQUESTS.fetch_add(1, Ordering::Relaxed) {
        _ if headers.contains_key("authorization") => Err(StatusCode::BAD_REQUEST),
        2 => Err(StatusCode::BAD_GATEWAY),
        count => Ok(table(0..count)),
    };
    let broken = async || {
        let failure = stream::once(async {
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
            Err(std::io::Error::other("gone"))
        });
        Body::from_stream(stream::iter([Ok(table(0..100))]).chain(failure))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let routes = Router::new().route("/live.csv", get(live)).route("/broken.csv", get(broken));
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}

#[tokio::test]
async fn a_live_feed_is_followed_through_a_failure() {
    let (desk, url) = (Desk::open().await, serve_feeds().await);
    desk.assert_fails(&["import", &format!("{url}/absent.csv")], "", "404").await;
    desk.assert_fails(&["import", &format!("{url}/broken.csv")], "", "the feed broke off").await;
    assert_eq!(desk.count(json!({})).await, 0);

    let follow = ["import", &format!("{url}/live.csv"), "--every", "1s"];
    let mut command = desk.cluster.command_as(&desk.tenant, &follow);
    let _follower = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("a third round", async || desk.count(json!({ "source": "live" })).await >= 3).await;
}
