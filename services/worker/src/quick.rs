//! The worker's end of the quick lane.

use std::{sync::Arc, time::Duration};

use futures::FutureExt;
use geomcp_bus::{QuickCalls, Replier};
use geomcp_wire::bus::{Call, Cause, Operation, Outcome};

use crate::{
    Worker,
    execute::execute,
    telemetry::{Run, note_outcome},
};

/// Just under the second after which an edge takes silence for a dead worker. A slower call moves
/// to the durable lane, where it can be cancelled and resumed, instead of running on both.
const TIME_SLICE: Duration = Duration::from_millis(900);

pub async fn serve(worker: Arc<Worker>, mut calls: QuickCalls) {
    let draining = &worker.shutdown.draining;
    while let Some(Some((call, replier))) = draining.run_until_cancelled(calls.next()).await {
        admit(&worker, call, replier).await;
    }
    if calls.leave().await.is_ok() {
        while let Ok(Some((call, replier))) = tokio::time::timeout(TIME_SLICE, calls.next()).await {
            admit(&worker, call, replier).await;
        }
    }
}

async fn admit(worker: &Arc<Worker>, call: Call, replier: Replier) {
    let Ok(slot) = worker.quick_slots.clone().try_acquire_owned() else {
        let busy = Outcome::failure(Cause::Unavailable, "the workers are busy; try again shortly");
        return replier.reply(&busy).await;
    };
    let worker = worker.clone();
    worker.shutdown.requests.clone().spawn(async move {
        let span = Run::quick(&call);
        replier.reply(&span.trace.over(run(&worker, call).inspect(note_outcome)).await).await;
        drop(slot);
    });
}

async fn run(worker: &Arc<Worker>, call: Call) -> Outcome {
    // A download's pieces have no durable lane to move to.
    let is_download = call.operation() == Operation::Download;
    let allowed = if is_download { geomcp_bus::until(call.deadline) } else { TIME_SLICE };
    match tokio::time::timeout(allowed, execute(worker, &Arc::new(call), None)).await {
        Ok(Some(outcome)) => outcome,
        _ if is_download => Outcome::deadline_passed(),
        _ => Outcome::failure(Cause::NeedsDurableLane, ""),
    }
}
