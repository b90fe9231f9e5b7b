use std::{
    fs,
    net::Ipv4Addr,
    path::{self, Path, PathBuf},
};

use anyhow::Context;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::{Process, programs::NATS, saved::write_private};

/// A nats-server on loopback, with JetStream and a password.
pub struct Nats {
    dir: PathBuf,
    port: u16,
    password: String,
    cluster: Option<(u16, Vec<u16>)>,
    tls: Option<Value>,
    /// Keeps clients from learning of the cluster's other servers.
    pub hides_peers: bool,
}

impl Nats {
    pub fn new(dir: &Path, port: u16, password: &str) -> Self {
        Self {
            dir: dir.into(),
            port,
            password: password.into(),
            cluster: None,
            tls: None,
            hides_peers: false,
        }
    }

    /// Makes it one of a cluster whose servers route to each other on `ports`.
    pub fn clustered(self, own_port: u16, ports: &[u16]) -> Self {
        Self { cluster: Some((own_port, ports.into())), ..self }
    }

    /// `tls` is the block of that name in nats-server's configuration.
    pub fn secured(self, tls: Value) -> Self {
        Self { tls: Some(tls), ..self }
    }

    pub fn name(&self) -> String {
        format!("nats-{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("nats://geomcp:{}@127.0.0.1:{}", self.password, self.port)
    }

    pub async fn start(&self) -> anyhow::Result<Process> {
        let program = NATS.locate().await?;
        fs::create_dir_all(&self.dir)?;
        let mut config = json!({
            "server_name": self.name(),
            "listen": format!("127.0.0.1:{}", self.port),
            "authorization": { "user": "geomcp", "password": self.password },
            // By default a frozen worker keeps getting its share of calls for minutes.
            "ping_interval": "5s",
            "ping_max": 2,
            "jetstream": {
                "store_dir": path::absolute(&self.dir)?,
                // By default an acknowledged write reaches the disk up to two minutes later.
                "sync_interval": "always",
                // Streams reserve their limits against this, which by default follows free space.
                "max_file_store": 1u64 << 40,
            },
        });
        if let Some((own_port, ports)) = &self.cluster {
            let routes: Vec<_> =
                ports.iter().map(|port| format!("nats://127.0.0.1:{port}")).collect();
            config["cluster"] = json!({ "name": "geomcp", "listen": format!("127.0.0.1:{own_port}"), "routes": routes });
            config["cluster"]["no_advertise"] = self.hides_peers.into();
        }
        if let Some(tls) = &self.tls {
            config["tls"] = tls.clone();
        }
        let config_file = self.dir.join("nats.conf");
        write_private(&config_file, &format!("{config:#}"))?;
        let mut command = Process::command(program);
        let process = Process::spawn(command.arg("-c").arg(config_file), &self.dir.join("log"))?;
        let listens = async || TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await.is_ok();
        process.ready(listens).await.context("nats-server")
    }
}
