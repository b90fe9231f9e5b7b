//! Finds Postgres and nats-server, and fetches one that is missing or too old.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, ensure};
use nix::unistd::geteuid;

const FETCH_SCRIPT: &str = include_str!("fetch.sh");

pub struct Program {
    name: &'static str,
    oldest: (u32, u32),
}

pub const POSTGRES: Program = Program { name: "postgres", oldest: (15, 0) };
pub const NATS: Program = Program { name: "nats-server", oldest: (2, 10) };

impl Program {
    pub async fn locate(self) -> anyhow::Result<PathBuf> {
        tokio::task::spawn_blocking(move || self.find_or_fetch()).await?
    }

    fn find_or_fetch(&self) -> anyhow::Result<PathBuf> {
        let (name, (major, minor)) = (self.name, self.oldest);
        let on_path =
            env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
        // Debian keeps Postgres's server programs off the PATH.
        let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let installed = on_path.into_iter().chain(debian.map(|version| version.path().join("bin")));
        if let Some(found) = installed.map(|dir| dir.join(name)).find(|path| self.will_do(path)) {
            return Ok(fs::canonicalize(found)?);
        }
        let cache = cache_dir()?;
        fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let lock = File::create(cache.join("lock"))?;
        lock.lock()?;
        let fetched = cache.join(name).join("bin").join(name);
        if !self.will_do(&fetched) {
            eprintln!(
                "No {name} {major}.{minor} or newer is installed; fetching one into {}",
                cache.display()
            );
            let mut fetch = Command::new("/bin/sh");
            fetch.args(["-c", FETCH_SCRIPT, "fetch", name]).arg(cache.join(name));
            fetch.stdout(std::io::stderr()).status()?;
            ensure!(self.will_do(&fetched), "install {name} {major}.{minor} or newer, on the PATH");
        }
        Ok(fetched)
    }

    fn will_do(&self, path: &Path) -> bool {
        let Ok(output) = Command::new(path).arg("--version").output() else { return false };
        let text = String::from_utf8_lossy(&output.stdout);
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= self.oldest
    }
}

fn cache_dir() -> anyhow::Result<PathBuf> {
    // Root runs Postgres as another user, who cannot enter root's home.
    if geteuid().is_root() {
        return Ok("/var/cache/geomcp".into());
    }
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or(env::home_dir().map(|home| home.join(".cache")));
    Ok(cache.context("set HOME or XDG_CACHE_HOME")?.join("geomcp"))
}
