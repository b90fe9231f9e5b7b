//! A task's result may be read long after its authorisation has expired, so it is settled early.

use std::{sync::Arc, time::Duration};

use geomcp_bus::until;
use geomcp_x402::SETTLING_TIME;

use super::settlement::settle;
use crate::{Edge, calls::LoggedCall, client::Client, refusal::Result, tenure::refusal_of};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// If this edge stops first, whoever reads the result settles it.
pub fn settle_at_its_end(edge: &Arc<Edge>, client: &Client, task: &LoggedCall) {
    let (name, from) = (task.name.clone(), task.from.clone());
    let task = LoggedCall::rejoined(name, task.name.log(edge, client), from, None);
    // Only this key can read the task, so once it is refused there is nothing to pay for.
    let refused = refusal_of(edge, &client.principal);
    let (edge, tenant) = (edge.clone(), client.tenant().to_owned());
    tokio::spawn(async move {
        tokio::select! {
            _ = watch(&edge, &tenant, &task) => {}
            _ = refused => {}
            () = edge.shutdown.draining.cancelled() => {}
        }
    });
}

async fn watch(edge: &Edge, tenant: &str, task: &LoggedCall) -> Result<()> {
    let outcome = task.outcome(edge).await?;
    let Some(sealed) = outcome.as_sealed() else { return Ok(()) };
    // The authorisation lasts at least this long.
    let last_try = task.from.state().deadline + SETTLING_TIME.as_millis() as i64;
    let mut pause = FIRST_PAUSE;
    loop {
        match settle(edge, tenant, &sealed.payment).await {
            Err(refusal) if refusal.is_outage() && pause < until(last_try) => {}
            settled => return settled.map(drop),
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}
