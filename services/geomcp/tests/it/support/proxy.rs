use std::slice::from_ref;

use geomcp::dev::{Process, free_port};
use tokio::net::TcpStream;

use super::Cluster;

/// An nginx that takes the cluster's edges in turn.
pub struct Proxy {
    pub url: String,
    _process: Process,
}

impl Proxy {
    /// Set up as the docs advise. With a `key` it signs requests in, for clients that cannot.
    pub async fn start(cluster: &Cluster, key: Option<&str>) -> Self {
        let sign_in = key.map(|key| format!("proxy_set_header Authorization 'Bearer {key}';"));
        let directives = "proxy_http_version 1.1; proxy_set_header Host $http_host;";
        Self::with(cluster, "", &format!("{directives} {}", sign_in.unwrap_or_default())).await
    }

    /// With nothing but nginx's defaults and `directives`, serving under `prefix`.
    pub async fn with(cluster: &Cluster, prefix: &str, directives: &str) -> Self {
        let port = free_port().unwrap();
        let dir = cluster.dir.path().join(format!("nginx{port}"));
        std::fs::create_dir(&dir).unwrap();
        let server = |url: &str| format!("server {} max_fails=0;", &url["http://".len()..]);
        let edges = if cluster.edges.is_empty() { from_ref(&cluster.base) } else { &cluster.edges };
        let servers: String = edges.iter().map(|edge| server(&edge.url)).collect();
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let scratch = scratch.map(|name| format!("{name}_temp_path {name};")).concat();
        let config = format!(
            "daemon off; master_process off; pid pid; events {{ worker_connections 1000; }}
             http {{
                 access_log off; {scratch}
                 upstream edges {{ {servers} }}
                 server {{
                     listen 127.0.0.1:{port};
                     location {prefix}/ {{ proxy_pass http://edges/; {directives} }}
                 }}
             }}"
        );
        std::fs::write(dir.join("nginx.conf"), config).unwrap();
        let mut command = Process::command("nginx");
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(&dir);
        let process = Process::spawn(&mut command, &dir.join("log")).unwrap();
        let listens = async || TcpStream::connect(("127.0.0.1", port)).await.is_ok();
        let process = process.ready(listens).await.expect("scripts/test provides nginx");
        Self { url: format!("http://127.0.0.1:{port}{prefix}"), _process: process }
    }
}
