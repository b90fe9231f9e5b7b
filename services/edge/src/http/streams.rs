//! `GET /mcp`, which resumes a call or listens to a session, and `DELETE /mcp`.

use std::sync::Arc;

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, Uri, Version, header::ALLOW},
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use geomcp_auth::Principal;
use geomcp_bus::ride_out;
use geomcp_gate::Purpose;
use geomcp_protocol::RpcError;

use super::{
    accept::{Accept, not_acceptable},
    access, header,
    post::identify,
    sse,
};
use crate::{
    Edge,
    calls::{self, EventId},
    client::Client,
    methods::{audited, listen},
    refusal::{Refusal, Result},
    tenure::{OnExpiry, while_admitted},
};

pub async fn open(
    State(edge): State<Arc<Edge>>,
    version: Version,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response> {
    let last_event = header(&headers, "last-event-id").filter(|id| !id.is_empty());
    // Clients give up on a stream after two refusals, so a resume waits out an outage.
    let is_worth_waiting = |refusal: &Refusal| last_event.is_some() && refusal.is_outage();
    let principal = ride_out(is_worth_waiting, || access::caller(&edge, &uri, &headers)).await?;
    let (action, purpose) = match last_event {
        Some(_) => ("streams/resume", Purpose::Continuation),
        None => ("streams/open", Purpose::New),
    };
    edge.gate.count_requests(&principal, 1, purpose)?;
    let entry = edge.gate.entry(&principal, action);
    let opened = async {
        let client = ride_out(is_worth_waiting, || identify(&edge, principal.clone(), &headers));
        let client = Client { can_stream: true, ..client.await? };
        if !Accept::of(&headers)?.sse {
            return Err(not_acceptable("text/event-stream"));
        }
        stream(&edge, client, version, last_event, purpose).await
    };
    audited::end(entry, opened.await)
}

async fn stream(
    edge: &Arc<Edge>,
    client: Client,
    version: Version,
    last_event: Option<&str>,
    purpose: Purpose,
) -> Result<Response> {
    if client.revision.is_stateless() {
        return Ok(not_allowed("this revision has no GET; use subscriptions/listen"));
    }
    let malformed = || RpcError::invalid_request("Last-Event-ID is not an id from this server");
    let last_event = last_event.map(|id| EventId::parse(id).ok_or_else(malformed)).transpose()?;
    let principal = client.principal.clone();
    let place = Some(edge.gate.open_stream(&principal, purpose).await?);
    let is_call = matches!(last_event, Some(EventId::Call(..)));
    let on_expiry = if is_call { OnExpiry::Continue } else { OnExpiry::End };
    let events = match (last_event, client.session_id().map(str::to_owned)) {
        (Some(EventId::Call(name, position)), _) => {
            match calls::resume(edge, client, name, position).await {
                Some(events) => events,
                None => return Ok(ended()),
            }
        }
        (Some(EventId::End), _) => return Ok(ended()),
        (_, None) => return Ok(not_allowed("GET needs an Mcp-Session-Id or a Last-Event-ID")),
        (Some(EventId::Feed(from)), Some(id)) => {
            listen::session_stream(edge, client, id, Some(from)).await?
        }
        (None, Some(id)) => listen::session_stream(edge, client, id, None).await?,
    };
    let events = while_admitted(edge, &principal, on_expiry, place, events);
    Ok(sse::response(version, events.map(sse::frame)))
}

pub async fn end_session(
    State(edge): State<Arc<Edge>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response> {
    let principal = access::caller(&edge, &uri, &headers).await?;
    edge.gate.count_requests(&principal, 1, Purpose::Continuation)?;
    let entry = edge.gate.entry(&principal, "sessions/end");
    audited::end(entry, delete(&edge, principal, &headers).await)
}

async fn delete(edge: &Edge, principal: Arc<Principal>, headers: &HeaderMap) -> Result<Response> {
    let client = identify(edge, principal, headers).await?;
    if client.revision.is_stateless() {
        return Ok(not_allowed("this revision has no sessions"));
    }
    let id = client.session_id();
    let id = id.ok_or_else(|| RpcError::invalid_request("DELETE needs an Mcp-Session-Id"))?;
    edge.sessions.delete(client.tenant(), id).await?;
    Ok(StatusCode::OK.into_response())
}

/// 405 is the one status that clients take as a quiet end.
fn ended() -> Response {
    not_allowed("this stream has ended")
}

fn not_allowed(reason: &str) -> Response {
    let refusal = Refusal::from(RpcError::invalid_request(reason));
    ([(ALLOW, "POST")], refusal.with_status(StatusCode::METHOD_NOT_ALLOWED)).into_response()
}
