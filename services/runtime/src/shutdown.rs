use std::{io, time::Duration};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// How long work that overran the drain gets to hand itself over.
const HANDOVER_TIME: Duration = Duration::from_secs(2);

/// The stages of a process's end, in order.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// Readiness fails, no new work is taken, and whatever can resume elsewhere is let go.
    pub draining: CancellationToken,
    /// The drain time is up, and whatever still runs must end.
    pub overdue: CancellationToken,
    /// The work that the process waits for.
    pub tasks: TaskTracker,
}

impl Shutdown {
    pub async fn drain(&self, drain_time: Duration) {
        self.draining.cancel();
        self.tasks.close();
        if tokio::time::timeout(drain_time, self.tasks.wait()).await.is_err() {
            tracing::warn!(tasks = self.tasks.len(), "the drain time is up");
            self.overdue.cancel();
            let _ = tokio::time::timeout(HANDOVER_TIME, self.tasks.wait()).await;
        }
    }
}

/// Starts to listen for SIGTERM, SIGINT and SIGHUP. The future ends with the first of them.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}
