//! Downloads, pulled from workers piece by piece at the reader's pace.

use std::{io, sync::Arc, time::Duration};

use async_stream::try_stream;
use axum::{
    body::{Body, Bytes},
    extract::{Path, State},
    http::{
        StatusCode, Version,
        header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    },
    response::{IntoResponse, Response},
};
use futures::Stream;
use geomcp_auth::{AuthError, KeyDigest, Principal, Subject};
use geomcp_bus::{Holding, after, ride_out_for};
use geomcp_gate::Purpose;
use geomcp_protocol::code;
use geomcp_wire::bus::{Call, Chunk, Operation, Ticket, outcome::Kind};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Edge,
    calls::outcome,
    methods::audited,
    refusal::{Refusal, Result},
    tenure::refusal_of,
};

/// Longer than a statement may run. After it, the piece is asked of another worker.
const PIECE_TIMEOUT: Duration = Duration::from_secs(12);
/// How long a transfer that has begun waits out an outage.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(30);

pub async fn serve(
    State(edge): State<Arc<Edge>>,
    Path((token, _file_name)): Path<(String, String)>,
    version: Version,
) -> Result<Response> {
    if version == Version::HTTP_10 {
        let message = "over HTTP/1.0 a broken download would look whole; use HTTP/1.1 \
                       (in nginx, `proxy_http_version 1.1`)";
        let refusal = Refusal::new(code::INVALID_REQUEST, message);
        return Err(refusal.with_status(StatusCode::HTTP_VERSION_NOT_SUPPORTED));
    }
    let ticket = edge.bus.ticket(&token).await?;
    let Some(Ticket { call: Some(call), media_type }) = ticket else { return Err(gone()) };
    if call.operation() != Operation::Download {
        return Err(gone());
    }
    let maker = maker_of(&edge, &call).await?;
    edge.gate.count_requests(&maker, 1, Purpose::New)?;
    let mut entry = edge.gate.entry(&maker, "downloads/get");
    entry.about(&call.name);
    audited::end(entry, begin(edge, maker, call, media_type).await)
}

async fn begin(
    edge: Arc<Edge>,
    maker: Principal,
    call: Call,
    media_type: String,
) -> Result<Response> {
    let place = edge.gate.open_stream(&maker, Purpose::New).await?;
    let first = pull(edge.clone(), call.clone(), Duration::ZERO).await.map_err(|refusal| {
        // An error with status 200 would be saved as the file.
        if refusal.is_answer() { refusal.with_status(StatusCode::BAD_GATEWAY) } else { refusal }
    })?;
    let headers = [
        (CONTENT_TYPE, media_type.as_str()),
        (CONTENT_DISPOSITION, "attachment"),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, Body::from_stream(pieces(edge, &maker, place, call, first))).into_response())
}

/// An error here breaks the connection without the final chunk, so a short file never looks whole.
fn pieces(
    edge: Arc<Edge>,
    maker: &Principal,
    place: Holding,
    call: Call,
    first: Chunk,
) -> impl Stream<Item = io::Result<Bytes>> + use<> {
    let mut refused = Box::pin(refusal_of(&edge, maker));
    let broken = |refusal: Refusal| {
        tracing::warn!(reason = refusal.error.message, "a download broke off");
        io::Error::other(refusal.error.message)
    };
    try_stream! {
        let (mut chunk, _place) = (first, place);
        while let Some(position) = chunk.next {
            // One piece is made while the one before is written.
            let next = Call { position: Some(position), ..call.clone() };
            let next = AbortOnDropHandle::new(tokio::spawn(pull(edge.clone(), next, OUTAGE_PATIENCE)));
            yield chunk.data;
            let next = tokio::select! {
                biased;
                refusal = &mut refused => Ok(Err(refusal.into())),
                next = next => next,
            };
            chunk = next?.map_err(broken)?;
        }
        yield chunk.data;
    }
}

async fn pull(edge: Arc<Edge>, call: Call, patience: Duration) -> Result<Chunk> {
    ride_out_for(patience, Refusal::is_outage, || pull_once(&edge, &call)).await
}

async fn pull_once(edge: &Edge, call: &Call) -> Result<Chunk> {
    let call = Call { deadline: after(PIECE_TIMEOUT), ..call.clone() };
    match edge.bus.call_quick(&call, PIECE_TIMEOUT).await?.and_then(|outcome| outcome.kind) {
        Some(Kind::Chunk(chunk)) => Ok(chunk),
        Some(Kind::Failure(failure)) => Err(outcome::error(failure).into()),
        Some(_) => Err(outcome::unexpected().into()),
        None => Err(Refusal::unavailable("no worker answered; try again shortly")),
    }
}

/// A link dies with the key that made it. An OAuth user's dies with the tenant.
async fn maker_of(edge: &Edge, call: &Call) -> Result<Principal> {
    let caller = call.caller.as_ref().ok_or_else(gone)?;
    let subject = match caller.key_digest.as_ref().try_into() {
        Ok(digest) => Subject::Key(KeyDigest(digest)),
        Err(_) => Subject::Tenant(caller.tenant.as_str().into()),
    };
    let mut maker = match edge.gate.auth.resolve(&subject).await {
        Ok(maker) => Principal::clone(&maker),
        Err(error @ AuthError::Unavailable) => return Err(error.into()),
        Err(_) => return Err(gone()),
    };
    maker.id.clone_from(&caller.principal);
    Ok(maker)
}

fn gone() -> Refusal {
    Refusal::new(code::NOT_FOUND, "the link is unknown or has expired, or its key no longer works")
}
