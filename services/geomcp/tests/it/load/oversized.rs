use std::{
    io::Write,
    time::{Duration, Instant},
};

use flate2::{Compression, write::GzEncoder};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::support::{Cluster, Mcp};

const MEMORY_CAP: u64 = 512_000_000;

/// A few megabytes that unpack to eight gigabytes of `row`.
fn gzip_bomb(row: &str) -> Vec<u8> {
    let pack = |text: &str| {
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(text.as_bytes()).unwrap();
        packed.finish().unwrap()
    };
    [pack("time,note\n"), pack(&row.repeat((1 << 20) / row.len())).repeat(8 << 10)].concat()
}

/// Each limit, a request that is over it, and the words that its refusal must have.
fn requests(client: &Mcp) -> Vec<(&'static str, RequestBuilder, &'static str)> {
    let post = |body: String| client.speaking("2025-03-26").http(Method::POST).body(body);
    let search = |arguments: &str| {
        let params = format!(r#"{{"name":"search","arguments":{arguments}}}"#);
        post(format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#))
    };
    let filter = |text: String| search(&json!({ "where": text }).to_string());
    let import = |file: Vec<u8>| client.http_at(Method::POST, "/ingest/events?source=s").body(file);
    let nested = "[".repeat(200_000) + &"]".repeat(200_000);
    let wide_row = format!("2025-01-01,{}\n", "x".repeat(4000));
    vec![
        ("body", post(" ".repeat(524_289)), "over the limit of 524288"),
        ("nested id", post(format!(r#"{{"id":{nested}}}"#)), "recursion limit"),
        ("nested arguments", search(&nested), "recursion limit"),
        ("batch", post(format!("[{}1]", "1,".repeat(250_000))), "1 to 32 messages"),
        ("header size", post(String::new()).header("x-long", "x".repeat(65_537)), "431"),
        ("header count", (0..100).fold(post(String::new()), |r, n| r.header("x-n", n)), "431"),
        ("filter length", filter("a=1 or ".repeat(70_000)), "longer than 2000"),
        ("filter tests", filter(["a=1"; 33].join(" or ")), "more than 32 conditions"),
        ("filter depth", filter("(".repeat(1900)), "less nesting"),
        (
            "row",
            import(format!("time,note\n2025-01-01,{}", "x".repeat(3 << 20)).into()),
            "longer than",
        ),
        (
            "nested row",
            import(format!(r#"[{{"time":"2025-01-01","a":{nested}}}]"#).into()),
            "rejected\":1",
        ),
        ("gzip of one row", import(gzip_bomb("x")), "413"),
        ("gzip of short rows", import(gzip_bomb("2025-01-01,x\n")), "times its size"),
        ("gzip of wide rows", import(gzip_bomb(&wide_row)), "times its size"),
    ]
}

/// Returns the time of the slowest refusal.
async fn refuse_all() -> Duration {
    let mut cluster = Cluster::start().await;
    let client = cluster.client(&cluster.tenant("acme").await);
    cluster.base.kill().await;
    cluster.base.launcher = vec!["prlimit".into(), format!("--data={MEMORY_CAP}")];
    cluster.base.start().await;
    client.call("search", json!({})).await;
    let mut slowest = Duration::ZERO;
    for (limit, request, words) in requests(&client) {
        let started = Instant::now();
        let response = request.send().await.unwrap_or_else(|error| panic!("{limit}: {error:?}"));
        let refusal = format!("{} {}", response.status(), response.text().await.unwrap());
        assert!(refusal.contains(words), "{limit}: {refusal:.500}");
        slowest = slowest.max(started.elapsed());
        println!("{limit}: {:.1?}", started.elapsed());
    }
    client.call("search", json!({})).await;
    println!("peak memory: {} MB", cluster.base.peak_megabytes());
    slowest
}

#[tokio::test]
async fn input_over_each_limit_is_refused_under_a_memory_cap() {
    refuse_all().await;
}

#[tokio::test]
#[ignore = "a measurement; run it with `just bench-faults`"]
async fn the_time_that_a_refusal_takes() {
    assert!(refuse_all().await < Duration::from_secs(1));
}
