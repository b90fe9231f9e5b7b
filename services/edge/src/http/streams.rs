//! `GET /mcp`, which resumes a call or listens to a session, and `DELETE /mcp`.

use std::sync::Arc;

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, Version, header::ALLOW},
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use geomcp_bus::ride_out;
use geomcp_protocol::RpcError;

use super::{
    accept::{Accept, not_acceptable},
    header,
    post::identify,
    sse,
};
use crate::{
    Edge,
    calls::{self, EventId},
    client::Client,
    methods::listen,
    refusal::{Refusal, Result},
};

pub async fn open(
    State(edge): State<Arc<Edge>>,
    version: Version,
    headers: HeaderMap,
) -> Result<Response> {
    let last_event = header(&headers, "last-event-id").filter(|id| !id.is_empty());
    // Clients give up on a stream after two refusals, so a resume waits out an outage.
    let is_worth_waiting = |refusal: &Refusal| last_event.is_some() && refusal.is_outage();
    let client = ride_out(is_worth_waiting, || client(&edge, &headers)).await?;
    let client = Client { can_stream: true, ..client };
    if !Accept::of(&headers)?.sse {
        return Err(not_acceptable("text/event-stream"));
    }
    if client.revision.is_stateless() {
        return Ok(not_allowed("this revision has no GET; use subscriptions/listen"));
    }
    let malformed = || RpcError::invalid_request("Last-Event-ID is not an id from this server");
    let last_event = last_event.map(|id| EventId::parse(id).ok_or_else(malformed)).transpose()?;
    let events = match (last_event, client.session_id().map(str::to_owned)) {
        (Some(EventId::Call(name, position)), _) => {
            match calls::resume(&edge, client, name, position).await {
                Some(events) => events,
                None => return Ok(ended()),
            }
        }
        (Some(EventId::End), _) => return Ok(ended()),
        (_, None) => return Ok(not_allowed("GET needs an Mcp-Session-Id or a Last-Event-ID")),
        (Some(EventId::Feed(from)), Some(id)) => {
            listen::session_stream(&edge, client, id, Some(from)).await?
        }
        (None, Some(id)) => listen::session_stream(&edge, client, id, None).await?,
    };
    Ok(sse::response(version, events.map(sse::frame)))
}

pub async fn end_session(State(edge): State<Arc<Edge>>, headers: HeaderMap) -> Result<Response> {
    let client = client(&edge, &headers).await?;
    if client.revision.is_stateless() {
        return Ok(not_allowed("this revision has no sessions"));
    }
    let id = client.session_id();
    let id = id.ok_or_else(|| RpcError::invalid_request("DELETE needs an Mcp-Session-Id"))?;
    edge.sessions.delete(client.tenant(), id).await?;
    Ok(StatusCode::OK.into_response())
}

async fn client(edge: &Edge, headers: &HeaderMap) -> Result<Client> {
    identify(edge, edge.auth.authenticate(headers).await?, headers).await
}

/// 405 is the one status that clients take as a quiet end.
fn ended() -> Response {
    not_allowed("this stream has ended")
}

fn not_allowed(reason: &str) -> Response {
    let refusal = Refusal::from(RpcError::invalid_request(reason));
    ([(ALLOW, "POST")], refusal.with_status(StatusCode::METHOD_NOT_ALLOWED)).into_response()
}
