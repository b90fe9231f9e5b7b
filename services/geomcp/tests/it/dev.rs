//! `geomcp dev`.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, path::Path};

use geomcp::dev::Process;
use nix::sys::signal::Signal;
use reqwest::Url;
use serde_json::json;
use tokio::{net::TcpStream, process::Command};

use crate::support::{Mcp, eventually, output_of, send_signal};

const BINARY: &str = env!("CARGO_BIN_EXE_geomcp");
const DEV: [&str; 4] = ["dev", "--listen", "127.0.0.1:0", "--data-dir"];

async fn start(dir: &Path, run: &str) -> (Process, BTreeMap<String, String>) {
    let (data, log) = (dir.join("a data dir"), dir.join(run));
    let process = Process::spawn(Process::command(BINARY).args(DEV).arg(&data), &log).unwrap();
    let has_printed = async || fs::read_to_string(&log).unwrap().contains("mcpServers");
    let process = process.ready(has_printed).await.unwrap();
    let env_file = data.join("dev.env");
    assert_eq!(fs::metadata(&env_file).unwrap().permissions().mode() & 0o077, 0);
    let text = fs::read_to_string(env_file).unwrap();
    let variables = text.lines().map(|line| line.split_once('=').unwrap());
    (process, variables.map(|(name, value)| (name.into(), value.into())).collect())
}

async fn until_stores_are_gone(env: &BTreeMap<String, String>) {
    for name in ["GEOMCP_DATABASE__URL", "GEOMCP_NATS__URL"] {
        let port = Url::parse(&env[name]).unwrap().port().unwrap();
        eventually(name, async || TcpStream::connect(("127.0.0.1", port)).await.is_err()).await;
    }
}

#[tokio::test]
async fn serves_samples_keeps_its_data_and_leaves_no_process() {
    let dir = tempfile::tempdir().unwrap();
    // As root, Postgres runs as a user who cannot enter this folder.
    fs::set_permissions(dir.path(), fs::Permissions::from_mode(0o700)).unwrap();
    let (mut first, env) = start(dir.path(), "first.log").await;
    assert!(first.log().contains(&env["GEOMCP_KEY"]) && first.log().contains(&env["GEOMCP_URL"]));
    let mut client = Mcp::new(&env["GEOMCP_URL"], &env["GEOMCP_KEY"]).initialized().await;
    assert!(client.call("dashboard_stats", json!({})).await["total_events"].as_u64() > Some(0));
    assert_eq!(client.call("search", json!({})).await["results"][0]["source"], "sample");
    output_of(Command::new(BINARY).args(["tenant", "create", "kept"]).envs(&env)).await;

    let rival =
        Command::new(BINARY).args(DEV).arg(dir.path().join("a data dir")).output().await.unwrap();
    assert!(String::from_utf8_lossy(&rival.stderr).contains("another `geomcp dev`"));
    assert!(first.stop().unwrap().success());
    until_stores_are_gone(&env).await;

    let (second, env) = start(dir.path(), "second.log").await;
    client.url.clone_from(&env["GEOMCP_URL"]);
    client.result("ping", json!({})).await;
    output_of(Command::new(BINARY).args(["key", "create", "--tenant", "kept"]).envs(&env)).await;
    send_signal(second.id(), Signal::SIGKILL);
    until_stores_are_gone(&env).await;
}

#[tokio::test]
async fn bad_settings_name_their_cause() {
    for (name, value, cause) in [
        ("GEOMCP_NATS__URLS", "x", "unknown field"),
        ("GEOMCP_DRAIN_TIME", "soon", "DRAIN_TIME"),
        ("GEOMCP_CONFIG", "missing.toml", "missing.toml"),
    ] {
        let output = Command::new(BINARY).arg("migrate").env(name, value).output().await.unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && stderr.contains(cause), "{stderr}");
    }
}
