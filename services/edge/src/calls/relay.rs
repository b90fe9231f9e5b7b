//! Turns a durable call's log into messages for its client, on whichever edge the client is.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use async_stream::stream;
use futures::StreamExt;
use geomcp_bus::{CallLog, Entry, Error as BusError, Position};
use geomcp_protocol::{encode, encode::Members};
use geomcp_wire::bus::{Call, Cause, Outcome, Question, record::Event as Logged};
use serde_json::json;
use tokio_util::task::TaskTracker;

use super::{StreamName, input, outcome};
use crate::{
    Edge,
    client::Client,
    refusal::{Refusal, Result},
    reply::{Event, Events, Reply},
};

pub struct LoggedCall {
    pub name: StreamName,
    log: CallLog,
    /// The entry after which this reader starts.
    pub from: Entry,
    /// For a reader that starts over: up to which sequence only these questions are still open.
    still_open: (u64, Vec<Question>),
    /// Only the edge that submitted the call has it.
    call: Option<Call>,
    abandon: Option<CancelOnDrop>,
}

impl LoggedCall {
    pub async fn submit(
        edge: &Edge,
        client: &Client,
        name: StreamName,
        call: Call,
    ) -> Result<Self> {
        let log = name.log(edge, client);
        let abandon = (client.revision.is_stateless() && !name.is_task).then(|| CancelOnDrop {
            log: log.clone(),
            tasks: edge.shutdown.tasks.clone(),
            has_ended: AtomicBool::new(false),
        });
        let from = log.submit(call.clone()).await?;
        Ok(Self { name, log, from, still_open: Default::default(), call: Some(call), abandon })
    }

    pub fn rejoined(name: StreamName, log: CallLog, from: Entry, last: &Entry) -> Self {
        let still_open = (last.sequence, last.state().open_questions);
        Self { name, log, from, still_open, call: None, abandon: None }
    }

    /// Waits for the end, passing over everything before it.
    pub async fn outcome(&self) -> Result<Outcome> {
        let mut follower = self.log.follow(self.from.position()).await?;
        follower.skip_to(&self.from);
        loop {
            if let Some(Logged::Outcome(outcome)) = follower.next().await?.record.event {
                self.ended();
                return Ok(outcome);
            }
        }
    }

    fn ended(&self) {
        if let Some(abandon) = &self.abandon {
            abandon.has_ended.store(true, Ordering::Relaxed);
        }
    }

    async fn respond(&self, edge: &Edge, client: &Client, outcome: Outcome) -> Result<Vec<u8>> {
        let id = &self.name.request_id;
        match &self.call {
            Some(call) => input::respond(edge, client, id, call, outcome).await,
            None => {
                let result = self.related(outcome::tool_result(client, outcome)?);
                Ok(encode::response(client.revision, id, result))
            }
        }
    }

    /// Marks a message as belonging to the task, as 2025 tasks require.
    fn related(&self, members: Members) -> Members {
        if !self.name.is_task {
            return members;
        }
        let task = json!({ "taskId": self.name.call.to_string() });
        members.with("_meta", json!({ "io.modelcontextprotocol/related-task": task }))
    }

    fn questions(&self, sequence: u64, mut asked: Vec<Question>) -> Vec<Vec<u8>> {
        let (settled_through, open) = &self.still_open;
        asked.retain(|question| sequence > *settled_through || open.contains(question));
        let request = |Question { key, method, params }: &Question| {
            let params = self.related(Members::of_json(params.as_bytes()));
            encode::request(&self.name.question_id(key), method, params)
        };
        asked.iter().map(request).collect()
    }

    fn error(&self, refusal: impl Into<Refusal>) -> Vec<u8> {
        refusal.into().answering(&self.name.request_id).to_message()
    }
}

/// In 2026 a client cancels by going away.
struct CancelOnDrop {
    log: CallLog,
    tasks: TaskTracker,
    has_ended: AtomicBool,
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if !*self.has_ended.get_mut() {
            let log = self.log.clone();
            self.tasks.spawn(async move { log.cancel().await });
        }
    }
}

pub async fn relay(edge: &Arc<Edge>, client: &Client, call: LoggedCall) -> Result<Reply> {
    if client.can_stream {
        return Ok(Reply::Stream(events(edge.clone(), client.clone(), call, false)));
    }
    let outcome = edge.shutdown.overdue.run_until_cancelled(call.outcome()).await;
    call.respond(edge, client, outcome.ok_or_else(shutting_down)??).await.map(Reply::Message)
}

/// The rest of a stream, or `None` if the client has had all of it.
pub async fn resume(
    edge: &Arc<Edge>,
    client: Client,
    name: StreamName,
    position: Position,
) -> Option<Events> {
    let log = name.log(edge, &client);
    let mut from = Entry { sequence: position.sequence, record: Default::default() };
    from.record.ordinal = position.ordinal;
    let last = log.last().await;
    let call =
        LoggedCall { name, log, from, still_open: Default::default(), call: None, abandon: None };
    match last {
        Err(BusError::Lost) => {
            Some(futures::stream::iter([call.error(BusError::Lost).into()]).boxed())
        }
        Ok(last)
            if last.outcome().is_some_and(|outcome| {
                last.sequence <= position.sequence || is_unanswered(&call, outcome)
            }) =>
        {
            None
        }
        // Through an outage too: a client that is refused here hangs until its own timeout.
        _ => Some(events(edge.clone(), client, call, true)),
    }
}

/// A cancelled request gets no response.
fn is_unanswered(call: &LoggedCall, outcome: &Outcome) -> bool {
    outcome.cause() == Some(Cause::Cancelled) && !call.name.is_task
}

fn shutting_down() -> Refusal {
    Refusal::unavailable("this edge is shutting down; send the request again")
}

fn events(edge: Arc<Edge>, client: Client, call: LoggedCall, is_resumed: bool) -> Events {
    let events = stream! {
        let mut has_id = is_resumed || client.can_be_primed();
        if client.can_be_primed() {
            yield Event::priming(call.name.event_id(call.from.position()));
        }
        let mut follower = match call.log.follow(call.from.position()).await {
            Ok(follower) => follower,
            Err(error) => { yield call.error(error).into(); return }
        };
        follower.skip_to(&call.from);
        loop {
            // A client that holds an id is let go at once, to resume on another edge.
            let let_go = if has_id { &edge.shutdown.draining } else { &edge.shutdown.overdue };
            let entry = match let_go.run_until_cancelled(follower.next()).await {
                Some(Ok(entry)) => entry,
                Some(Err(error)) => { yield call.error(error).into(); return }
                None if has_id => return,
                None => { yield call.error(shutting_down()).into(); return }
            };
            let id = client.can_resume().then(|| call.name.event_id(entry.position()));
            let is_final = entry.outcome().is_some();
            let mut messages = match entry.record.event {
                Some(Logged::Notification(sent)) => {
                    vec![encode::notification(&sent.method, Members::of_json(&sent.params))]
                }
                Some(Logged::Asked(asked)) => call.questions(entry.sequence, asked.questions),
                Some(Logged::Release(_)) if client.can_be_primed() => {
                    yield Event { id, message: Vec::new() };
                    return;
                }
                Some(Logged::Outcome(outcome)) if !is_unanswered(&call, &outcome) => {
                    call.ended();
                    let response = call.respond(&edge, &client, outcome).await;
                    vec![response.unwrap_or_else(|refusal| call.error(refusal))]
                }
                _ => Vec::new(),
            };
            // Only a record's last message moves the client past the record.
            if let Some(message) = messages.pop() {
                for earlier in messages {
                    yield earlier.into();
                }
                has_id |= id.is_some();
                yield Event { id, message };
            }
            if is_final {
                return;
            }
        }
    };
    events.boxed()
}
