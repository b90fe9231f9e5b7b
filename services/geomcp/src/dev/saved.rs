//! What `dev` remembers, so that client configurations and other processes survive its restart.

use std::{
    fs::{self, File},
    io::{self, Write},
    net::{Ipv4Addr, TcpStream},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use geomcp_auth::generate_key;
use serde::{Deserialize, Serialize};

use super::free_port;

#[derive(Serialize, Deserialize)]
pub struct State {
    pub postgres_port: u16,
    pub nats_port: u16,
    pub password: String,
    pub operator_token: String,
    pub key: String,
}

pub struct Saved {
    pub state: State,
    path: PathBuf,
    _lock: File,
}

impl Saved {
    pub fn open(dir: &Path) -> anyhow::Result<Self> {
        fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let lock = File::create(dir.join("dev.lock"));
        let lock = lock.with_context(|| format!("cannot write to {}", dir.display()))?;
        lock.try_lock().map_err(|_| anyhow!("another `geomcp dev` is using {}", dir.display()))?;
        let path = dir.join("dev.json");
        let mut state = match fs::read(&path) {
            Ok(json) => serde_json::from_slice(&json).context("dev.json is damaged")?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => State {
                postgres_port: free_port()?,
                nats_port: free_port()?,
                password: generate_key(),
                operator_token: generate_key(),
                key: String::new(),
            },
            Err(error) => return Err(error).context("cannot read dev.json"),
        };
        for port in [&mut state.postgres_port, &mut state.nats_port] {
            if TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).is_ok() {
                *port = free_port()?;
            }
        }
        let saved = Self { state, path, _lock: lock };
        saved.save()?;
        Ok(saved)
    }

    pub fn save(&self) -> anyhow::Result<()> {
        Ok(write_private(&self.path, &serde_json::to_string_pretty(&self.state)?)?)
    }
}

/// Writes a file that only its owner can read, and that no reader sees half written.
pub fn write_private(path: &Path, contents: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(contents.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
