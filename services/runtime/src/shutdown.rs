use std::{io, time::Duration};

use tokio::{
    signal::unix::{SignalKind, signal},
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// How long work that overran the drain gets to hand itself over.
const HANDOVER_TIME: Duration = Duration::from_secs(2);
const FLUSH_TIME: Duration = Duration::from_secs(5);

/// The stages of a process's end, in order.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// Readiness fails. All else goes on, until balancers have noticed.
    pub leaving: CancellationToken,
    /// No new work is taken, and whatever can resume elsewhere is let go.
    pub draining: CancellationToken,
    /// The drain time is up, and whatever still runs must end. A quick drain skips this stage.
    pub overdue: CancellationToken,
    /// `requests` has ended or been given up on, so what it recorded can be flushed.
    pub requests_ended: CancellationToken,
    /// Connections and calls, which get the drain time.
    pub requests: TaskTracker,
    /// Clean-ups and flushes, which get a few seconds more.
    pub tasks: TaskTracker,
}

impl Shutdown {
    pub async fn drain(&self, delay: Duration, drain_time: Duration) {
        self.leaving.cancel();
        sleep(delay).await;

        self.draining.cancel();
        self.requests.close();
        if timeout(drain_time, self.requests.wait()).await.is_err() {
            tracing::warn!(requests = self.requests.len(), "the drain time is up");
            self.overdue.cancel();
            let _ = timeout(HANDOVER_TIME, self.requests.wait()).await;
        }

        self.requests_ended.cancel();
        self.tasks.close();
        if timeout(FLUSH_TIME, self.tasks.wait()).await.is_err() {
            tracing::warn!(tasks = self.tasks.len(), "the flush time is up");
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
