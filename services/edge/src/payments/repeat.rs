//! The same request with the same payment is answered from the call that the payment bought.

use std::time::Duration;

use geomcp_bus::{CallId, CallLog, Entry, Error as BusError, since};
use geomcp_wire::bus::{Cause, Outcome, Purchase, PurchaseStatus};

use super::Order;
use crate::{
    Edge,
    calls::{self, LoggedCall, StreamName},
    client::Client,
    methods::tasks,
    refusal::Result,
    reply::Reply,
    tenure::refusal_of,
};

/// How long the edge that claimed a payment has to open the call's log.
const OPENING_TIME: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);

/// `None` if that call ended without an answer from its tool, which leaves the payment unspent.
pub async fn answer(
    edge: &Edge,
    client: &Client,
    order: &Order<'_>,
    purchase: &Purchase,
) -> Result<Option<Reply>> {
    let log = edge.bus.log_at(purchase.log.clone());
    let last = last_entry(&log, purchase).await?;
    let ended = last.outcome().cloned();
    if ended.as_ref().is_some_and(|outcome| !is_the_tools_answer(outcome)) {
        return Ok(None);
    }
    let call = CallId::parse(&geomcp_bus::call_of(purchase).simple().to_string());
    let call = call.ok_or(BusError::Lost)?;
    let name = StreamName { call, is_task: order.as_task, request_id: order.id.clone() };
    let logged = LoggedCall::rejoined(name, log, last, None);
    let outcome = match ended {
        _ if order.as_task => return Ok(Some(tasks::created(edge, client, &logged))),
        Some(outcome) => outcome,
        None => tokio::select! {
            outcome = logged.outcome(edge) => outcome?,
            refusal = refusal_of(edge, &client.principal) => return Err(refusal.into()),
        },
    };
    if !is_the_tools_answer(&outcome) {
        return Ok(None);
    }
    let response = calls::respond(edge, client, order.id, &order.call, outcome).await?;
    Ok(Some(Reply::Message(response)))
}

fn is_the_tools_answer(outcome: &Outcome) -> bool {
    outcome.as_sealed().is_some()
        || matches!(
            outcome.cause(),
            Some(Cause::Failed | Cause::InvalidArguments | Cause::NotFound)
        )
}

async fn last_entry(log: &CallLog, purchase: &Purchase) -> Result<Entry> {
    loop {
        match log.last().await {
            // Once settlement has begun there was a log, and it has expired.
            Err(BusError::Lost) if purchase.status() == PurchaseStatus::Unspecified => {}
            last => return Ok(last?),
        }
        if since(purchase.claimed) > OPENING_TIME {
            log.foreclose().await?;
        }
        tokio::time::sleep(POLL).await;
    }
}
