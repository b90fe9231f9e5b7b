//! Gives each request its line in the audit trail.

use std::sync::Arc;

use geomcp_auth::Principal;
use geomcp_gate::Entry;
use geomcp_protocol::{Params, Request};
use geomcp_telemetry::Trace;

use crate::{Edge, client::Client, refusal::Result, reply::Reply, telemetry::Operation};

/// Answers a request whose client is already known.
pub async fn dispatch(edge: &Arc<Edge>, client: &Client, request: &Request<'_>) -> Result<Reply> {
    let mut entry = begin(edge, &client.principal, request);
    let params = request.params();
    let operation =
        Operation::begin(&request.method, client.tenant(), &Trace::current(), params.as_ref().ok());
    let client = &client.clone().during(&operation);
    let reply = async {
        let params = params?;
        name_target(&mut entry, &params);
        super::dispatch(edge, client, request, params, &mut entry).await
    };
    let reply = operation.over(reply).await;
    end(entry, reply)
}

pub fn begin(edge: &Edge, principal: &Principal, request: &Request<'_>) -> Entry {
    edge.gate.entry(principal, &request.method)
}

/// Names the tool, prompt or resource. Arguments are never recorded.
pub fn name_target(entry: &mut Entry, params: &Params<'_>) {
    if let Some(target) = params.name.as_ref().or(params.uri.as_ref()) {
        entry.about(target);
    }
}

pub fn end<T>(mut entry: Entry, answer: Result<T>) -> Result<T> {
    match &answer {
        Ok(_) => entry.end("ok"),
        Err(refusal) if refusal.is_answer() => entry.end("invalid"),
        Err(refusal) => entry.end_with_status(refusal.status()),
    }
    answer
}
