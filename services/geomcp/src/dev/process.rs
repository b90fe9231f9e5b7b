//! Child processes that end with their parent, even one that is killed.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io,
    net::{Ipv4Addr, TcpListener},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicU16, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::bail;

/// The shell becomes the program, and leaves a watcher that interrupts it when the parent's end
/// of standard input closes. The kernel closes that end however the parent dies.
const TETHER: &str = r#"{ (read -r _ <&3; kill -s INT $$; kill -s CONT $$) 2>/dev/null & } 3<&0
exec "$@" </dev/null"#;
const START_TIMEOUT: Duration = Duration::from_secs(90);

pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    /// A command for [`Process::spawn`].
    pub fn command(program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("/bin/sh");
        // In a group of its own, Ctrl-C does not reach it before the parent has drained.
        command.args(["-c", TETHER, "sh"]).arg(program).stdin(Stdio::piped()).process_group(0);
        command
    }

    pub fn spawn(command: &mut Command, log: &Path) -> io::Result<Self> {
        let output = File::options().create(true).append(true).open(log)?;
        let child = command.stdout(output.try_clone()?).stderr(output).spawn()?;
        Ok(Self { child, log: log.into() })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Waits for `is_ready`, and fails with the end of the log if the process exits first.
    pub async fn ready(mut self, is_ready: impl AsyncFn() -> bool) -> anyhow::Result<Self> {
        let started = Instant::now();
        while !is_ready().await {
            if self.child.try_wait()?.is_some() || started.elapsed() > START_TIMEOUT {
                let log = self.log();
                let end = &log[log.floor_char_boundary(log.len().saturating_sub(2000))..];
                bail!("it did not start. {} ends:\n{end}", self.log.display());
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(self)
    }

    /// Interrupts the process, unless it has ended, and waits for it.
    pub fn stop(&mut self) -> io::Result<ExitStatus> {
        // `wait` closes standard input first.
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

/// A free loopback port. It lies below the ephemeral range, so no outgoing connection takes it
/// before its server starts or restarts.
pub fn free_port() -> io::Result<u16> {
    const FIRST: u16 = 12_000;
    const COUNT: u16 = 20_000;
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| rand::random_range(0..COUNT).into());
    (0..COUNT)
        .map(|_| FIRST + NEXT.fetch_add(1, Ordering::Relaxed) % COUNT)
        .find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok())
        .ok_or_else(|| io::Error::other("no loopback port is free"))
}
