//! Cancellations and answers. They go into the call's log, so they survive a failover.

use std::{collections::HashMap, sync::Arc};

use futures::future::try_join_all;
use geomcp_bus::{CallId, CallLog, Error as BusError, ride_out};
use geomcp_protocol::{Message, RequestId};
use geomcp_wire::bus::Answer;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    Edge,
    calls::{SILENCE, StreamName},
    client::Client,
    refusal::Result,
};

/// Answers are repeated in each later record, beside a message that may be near the limit itself.
const MAX_ANSWERS_BYTES: usize = 64 * 1024;
/// How many calls under one request id are searched for those that still run.
const CANCEL_CANDIDATES: usize = 16;

/// Acts on a message that gets no reply. One that names nothing we know is ignored. Clients send
/// these only once, so they wait out an outage.
pub async fn receive(edge: &Arc<Edge>, client: &Client, message: &Message<'_>) -> Result<()> {
    let received = match message {
        // In 2026 many clients share a principal and its request ids; they cancel by leaving.
        Message::Notification { method, params: Some(params) }
            if method == "notifications/cancelled" && !client.revision.is_stateless() =>
        {
            cancel(edge, client, params).await
        }
        Message::Response { id: Value::String(id), outcome } => {
            let Some((name, key)) = StreamName::parse_prefix(id) else { return Ok(()) };
            let answers = [(key.into(), outcome.map_or_else(refusal_answer, result_answer))];
            let log = name.log(edge, client);
            ride_out(BusError::is_outage, || record_answers(&log, &answers)).await
        }
        _ => Ok(()),
    };
    match received {
        Err(BusError::Lost) => Ok(()),
        received => Ok(received?),
    }
}

async fn cancel(edge: &Arc<Edge>, client: &Client, params: &RawValue) -> Result<(), BusError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Cancelled {
        request_id: RequestId,
    }
    let Ok(Cancelled { request_id }) = serde_json::from_str(params.get()) else { return Ok(()) };
    let arrival = CallId::generate();
    if ride_out(BusError::is_outage, || stop(edge, client, &request_id, None)).await? {
        return Ok(());
    }
    // The call may be on the quick lane, with no log yet. If it is slow, it soon has one.
    let (edge, client) = (edge.clone(), client.clone());
    tokio::spawn(async move {
        tokio::time::sleep(SILENCE * 2).await;
        stop(&edge, &client, &request_id, Some(&arrival)).await
    });
    Ok(())
}

/// Stops the running call with that request id, and says whether there was any. With `before`,
/// only a call that arrived before that id was made.
async fn stop(
    edge: &Edge,
    client: &Client,
    request_id: &RequestId,
    before: Option<&CallId>,
) -> Result<bool, BusError> {
    let (tenant, owner, request_id) = (client.tenant(), client.owner(), request_id.as_json());
    let mut ids = edge.bus.request_ids(tenant, owner, request_id).await?;
    ids.retain(|id| before.is_none_or(|before| id < before));
    ids.truncate(CANCEL_CANDIDATES);
    let lookups = ids.into_iter().map(|id| async move {
        let log = edge.bus.request_log(tenant, owner, request_id, &id);
        Ok::<_, BusError>(log.last().await?.outcome().is_none().then_some(log))
    });
    let running: Vec<_> = try_join_all(lookups).await?.into_iter().flatten().collect();
    // Of two running calls with one id, stopping either might stop the wrong one.
    if let [only] = running.as_slice() {
        only.cancel().await?;
    }
    Ok(!running.is_empty())
}

pub fn result_answer(result: &RawValue) -> Answer {
    Answer { body: result.get().into(), is_error: false }
}

fn refusal_answer(error: &RawValue) -> Answer {
    let error: Value = serde_json::from_str(error.get()).unwrap_or_default();
    Answer { body: error["message"].as_str().unwrap_or("no reason").into(), is_error: true }
}

/// Adds an answer, or a refusal in its place if a call's answers would grow too large.
pub fn add_answer(answers: &mut HashMap<String, Answer>, key: &str, answer: Answer) {
    let held: usize = answers.values().map(|answer| answer.body.len()).sum();
    let answer = match held + answer.body.len() <= MAX_ANSWERS_BYTES {
        true => answer,
        false => {
            Answer { body: format!("answers exceed {MAX_ANSWERS_BYTES} bytes"), is_error: true }
        }
    };
    answers.insert(key.into(), answer);
}

/// Logs the answers to questions that are open, and ignores the others.
pub async fn record_answers(log: &CallLog, answers: &[(String, Answer)]) -> Result<(), BusError> {
    let amend = log.amend(|last| {
        let mut state = last.state();
        let open = state.open_questions.len();
        for (key, answer) in answers {
            if let Some(at) = state.open_questions.iter().position(|open| open.key == *key) {
                state.open_questions.remove(at);
                add_answer(&mut state.answers, key, answer.clone());
            }
        }
        (state.open_questions.len() < open).then(|| last.followed_by(state, None))
    });
    amend.await.map(drop)
}
