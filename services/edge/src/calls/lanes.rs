//! Sends a call down the quick lane, the durable lane, or one and then the other.

use std::time::Duration;

use geomcp_bus::{CallId, until};
use geomcp_protocol::{Lane, RequestId};
use geomcp_wire::bus::{Call, Cause, Outcome, outcome::Kind};
use tower::retry::budget::Budget;

use super::{LoggedCall, StreamName};
use crate::{
    Edge,
    client::Client,
    refusal::{Refusal, Result},
};

/// A live worker answers a quick call within this time, if only to send it to the durable lane.
pub const SILENCE: Duration = Duration::from_secs(1);

pub struct Route {
    pub lane: Lane,
    /// Whether the call is a task if it reaches the durable lane.
    pub as_task: bool,
}

pub enum Started {
    Done(Box<Call>, Outcome),
    Logged(Box<LoggedCall>),
}

pub async fn start(
    edge: &Edge,
    client: &Client,
    id: &RequestId,
    call: Call,
    route: Route,
) -> Result<Started> {
    // Made on arrival, so that a cancel can tell this call from a later one with its request id.
    let call_id = CallId::generate();
    if route.lane == Lane::Quick
        && let Some(outcome) = try_quick(edge, &call).await?
    {
        let asks = matches!(outcome.kind, Some(Kind::Questions(_)));
        let must_wait = asks && !client.revision.is_stateless();
        if !must_wait && outcome.cause() != Some(Cause::NeedsDurableLane) {
            return Ok(Started::Done(Box::new(call), outcome));
        }
    }
    let name = StreamName { call: call_id, is_task: route.as_task, request_id: id.clone() };
    let logged = Box::pin(LoggedCall::submit(edge, client, name, call)).await?;
    Ok(Started::Logged(Box::new(logged)))
}

/// The outcome of a call that starts on the quick lane, wherever it ends.
pub async fn run(edge: &Edge, client: &Client, id: &RequestId, call: Call) -> Result<Outcome> {
    match start(edge, client, id, call, Route { lane: Lane::Quick, as_task: false }).await? {
        Started::Done(_, outcome) => Ok(outcome),
        Started::Logged(logged) => logged.outcome(edge).await,
    }
}

/// `None` means that no worker answered, and that the durable lane should wait for one.
async fn try_quick(edge: &Edge, call: &Call) -> Result<Option<Outcome>> {
    edge.retries.deposit();
    let mut reply = std::pin::pin!(edge.bus.call_quick(call, until(call.deadline)));
    match tokio::time::timeout(SILENCE, &mut reply).await {
        Ok(Ok(None)) | Err(_) if edge.retries.withdraw() => Ok(None),
        Ok(Ok(None)) => Err(Refusal::unavailable("no worker is serving this toolset; try again")),
        Ok(answered) => Ok(answered?),
        Err(_) => Ok(Some(reply.await?.unwrap_or_else(Outcome::deadline_passed))),
    }
}
