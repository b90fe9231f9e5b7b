//! Faults of edges and workers.

use std::{os::unix::process::ExitStatusExt, time::Duration};

use nix::sys::signal::Signal;
use rand::RngExt;
use tokio::time::{sleep, timeout};

use super::{
    client::Client,
    history::Work,
    schedule::{Fault, Harm, Schedule},
    stack::LinkedNode,
};

const CHECK_EVERY: Duration = Duration::from_millis(250);

pub async fn disturb(nodes: &mut [LinkedNode], mut schedule: Schedule, mut killer: Option<Client>) {
    while let Some(fault) = keep_alive(nodes, schedule.next(1.0..4.0)).await {
        let (victim, time) =
            (schedule.random.random_range(0..nodes.len()), schedule.seconds(0.5..8.0));
        match fault {
            Fault::Edge(harm) | Fault::Worker(harm) => {
                schedule.during(fault, strike(&mut nodes[victim], harm, time)).await;
            }
            _ => {
                let call = async { drop(killer.as_mut().unwrap().insist(Work::KillWorker).await) };
                schedule.during(fault, keep_alive(nodes, call)).await;
            }
        }
    }
    revive(nodes).await;
}

async fn strike(LinkedNode { node, link }: &mut LinkedNode, harm: Harm, time: Duration) {
    if !node.is_running() {
        return;
    }
    match harm {
        Harm::Kill => node.kill().await,
        Harm::Terminate => {
            let status = node.end(Signal::SIGTERM).await;
            // A call to the tool that kills workers may be about.
            assert!(
                status.success() || status.signal() == Some(Signal::SIGKILL as i32),
                "{status}"
            );
        }
        Harm::Stop => {
            node.signal(Signal::SIGSTOP);
            sleep(time).await;
            node.signal(Signal::SIGCONT);
        }
        Harm::CutOffFromNats => {
            link.set_down(true);
            sleep(time * 3 / 2).await;
            link.set_down(false);
        }
    }
}

/// Starts the nodes that have ended, as an orchestrator would, until `work` is done.
pub async fn keep_alive<T>(nodes: &mut [LinkedNode], work: impl Future<Output = T>) -> T {
    let done = tokio::sync::SetOnce::new();
    let supervise = async {
        while timeout(CHECK_EVERY, done.wait()).await.is_err() {
            revive(nodes).await;
        }
        revive(nodes).await;
    };
    let work = async {
        let output = work.await;
        done.set(()).unwrap();
        output
    };
    tokio::join!(work, supervise).0
}

async fn revive(nodes: &mut [LinkedNode]) {
    for LinkedNode { node, .. } in nodes {
        if !node.is_running()
            && let Err(error) = node.start_until("/ready").await
        {
            println!("{}: {}", node.url, error.to_string().lines().last().unwrap_or_default());
        }
    }
}
