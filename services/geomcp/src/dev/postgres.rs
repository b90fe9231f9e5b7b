use std::{
    fs::{self, Permissions},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{
            fs::{PermissionsExt, chown},
            process::CommandExt,
        },
    },
    path::{self, Path, PathBuf},
    process::Command,
};

use anyhow::{Context, ensure};
use nix::{
    fcntl::{OFlag, open},
    sys::stat::Mode,
    unistd::{User, geteuid},
};
use sqlx::{Connection, PgConnection};

use super::{Process, programs::POSTGRES, saved::write_private};

const SETTINGS: [&str; 5] = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "shared_buffers=1GB",
    "max_wal_size=4GB",
    "max_connections=200",
];

/// A Postgres on loopback, with a password.
pub struct Postgres {
    dir: PathBuf,
    port: u16,
    password: String,
}

impl Postgres {
    pub fn new(dir: &Path, port: u16, password: &str) -> Self {
        Self { dir: dir.into(), port, password: password.into() }
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres:{}@127.0.0.1:{}/postgres", self.password, self.port)
    }

    /// Starts it with further `name=value` settings, after creating its data if there is none.
    pub async fn start(&self, settings: &[&str]) -> anyhow::Result<Process> {
        let program = POSTGRES.locate().await?;
        fs::create_dir_all(&self.dir)?;
        let owner = Owner::of(&self.dir)?;
        if !self.dir.join("data").exists() {
            self.initialize(&program.with_file_name("initdb"), &owner)?;
        }
        let mut command = Process::command(program);
        owner.run(&mut command).arg("-D").arg(owner.dir.join("data"));
        command.args(["-p", &self.port.to_string()]);
        for setting in SETTINGS.iter().chain(settings) {
            command.args(["-c", setting]);
        }
        let process = Process::spawn(&mut command, &self.dir.join("log"))?;
        let accepts = async || match PgConnection::connect(&self.url()).await {
            Ok(connection) => connection.close().await.is_ok(),
            Err(_) => false,
        };
        process.ready(accepts).await.context("Postgres")
    }

    /// Builds the data under another name first, so that an interrupted run leaves none.
    fn initialize(&self, initdb: &Path, owner: &Owner) -> anyhow::Result<()> {
        let (password_file, unfinished) = (self.dir.join("password"), self.dir.join("new"));
        let _ = fs::remove_dir_all(&unfinished);
        write_private(&password_file, &self.password)?;
        owner.give(&password_file)?;
        let mut command = Command::new(initdb);
        // Case is folded by the database's locale, and plain C folds only ASCII.
        let locale = if cfg!(target_os = "linux") { "C.UTF-8" } else { "en_US.UTF-8" };
        owner.run(&mut command).args(["-U", "postgres", "--auth=password", "--no-sync"]);
        command.args(["--encoding=UTF8", "--locale", locale]);
        command.arg("--pwfile").arg(owner.dir.join("password")).arg(owner.dir.join("new"));
        let output =
            command.output().with_context(|| format!("cannot run {}", initdb.display()))?;
        ensure!(output.status.success(), "initdb: {}", String::from_utf8_lossy(&output.stderr));
        fs::remove_file(password_file)?;
        Ok(fs::rename(unfinished, self.dir.join("data"))?)
    }
}

/// Who runs Postgres, which refuses to run as root, and how they reach its folder.
struct Owner {
    user: Option<User>,
    dir: PathBuf,
    _inherited: Option<OwnedFd>,
}

impl Owner {
    fn of(dir: &Path) -> anyhow::Result<Self> {
        if !geteuid().is_root() {
            return Ok(Self { user: None, dir: path::absolute(dir)?, _inherited: None });
        }
        let user =
            User::from_name("nobody")?.context("as root, Postgres needs the user `nobody`")?;
        // The folder may lie under one that only root can enter. An inherited descriptor reaches
        // it without opening up its parents.
        let inherited = open(dir, OFlag::O_RDONLY | OFlag::O_DIRECTORY, Mode::empty())?;
        let reachable = format!("/proc/self/fd/{}", inherited.as_raw_fd()).into();
        let owner = Self { user: Some(user), dir: reachable, _inherited: Some(inherited) };
        fs::set_permissions(dir, Permissions::from_mode(0o700))?;
        owner.give(dir)?;
        Ok(owner)
    }

    fn give(&self, path: &Path) -> std::io::Result<()> {
        chown(path, self.user.as_ref().map(|user| user.uid.as_raw()), None)
    }

    fn run<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        if let Some(user) = &self.user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command.current_dir("/")
    }
}
