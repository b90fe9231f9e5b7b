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
use geomcp_auth::{AuthError, KeyDigest};
use geomcp_bus::{Error as BusError, after};
use geomcp_protocol::code;
use geomcp_wire::bus::{Call, Cause, Chunk, Operation, Ticket, outcome::Kind};
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Edge,
    calls::outcome,
    refusal::{Refusal, Result},
};

/// Longer than a statement may run. After it, the piece is asked of another worker.
const PIECE_TIMEOUT: Duration = Duration::from_secs(12);
/// How long a transfer that has begun waits out an outage.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_millis(250);
const KEY_CHECK_EVERY: Duration = Duration::from_secs(1);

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
    check_key(&edge, &call).await?;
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
    Ok((headers, Body::from_stream(pieces(edge, call, first))).into_response())
}

/// An error here breaks the connection without the final chunk, so a short file never looks whole.
fn pieces(edge: Arc<Edge>, call: Call, first: Chunk) -> impl Stream<Item = io::Result<Bytes>> {
    let broken = |refusal: Refusal| {
        tracing::warn!(reason = refusal.error.message, "a download broke off");
        io::Error::other(refusal.error.message)
    };
    try_stream! {
        let (mut chunk, mut checked) = (first, Instant::now());
        while let Some(position) = chunk.next {
            // One piece is made while the one before is written.
            let next = Call { position: Some(position), ..call.clone() };
            let next = AbortOnDropHandle::new(tokio::spawn(pull(edge.clone(), next, OUTAGE_PATIENCE)));
            yield chunk.data;
            chunk = next.await?.map_err(broken)?;
            if checked.elapsed() > KEY_CHECK_EVERY {
                checked = Instant::now();
                match check_key(&edge, &call).await {
                    Err(refusal) if refusal.is_outage() => {}
                    checked => checked.map_err(broken)?,
                }
            }
        }
        yield chunk.data;
    }
}

async fn pull(edge: Arc<Edge>, mut call: Call, patience: Duration) -> Result<Chunk> {
    let give_up = Instant::now() + patience;
    loop {
        call.deadline = after(PIECE_TIMEOUT);
        let refusal = match edge.bus.call_quick(&call, PIECE_TIMEOUT).await.map(|o| o?.kind) {
            Ok(Some(Kind::Chunk(chunk))) => return Ok(chunk),
            Ok(Some(Kind::Failure(failure))) if failure.cause() == Cause::Unavailable => {
                outcome::error(failure).into()
            }
            Ok(Some(Kind::Failure(failure))) => return Err(outcome::error(failure).into()),
            Ok(Some(_)) => return Err(outcome::unexpected().into()),
            Ok(None) => Refusal::unavailable("no worker answered; try again shortly"),
            Err(error @ BusError::Unavailable(_)) => error.into(),
            Err(error) => return Err(error.into()),
        };
        if Instant::now() >= give_up {
            return Err(refusal);
        }
        sleep(RETRY_PAUSE).await;
    }
}

/// A link dies with the key that made it.
async fn check_key(edge: &Edge, call: &Call) -> Result<()> {
    let digest = call.caller.as_ref().and_then(|caller| caller.key_digest.as_ref().try_into().ok());
    match edge.auth.resolve(KeyDigest(digest.ok_or_else(gone)?)).await {
        Ok(_) => Ok(()),
        Err(error @ AuthError::Unavailable) => Err(error.into()),
        Err(_) => Err(gone()),
    }
}

fn gone() -> Refusal {
    Refusal::new(code::NOT_FOUND, "the link is unknown or has expired, or its key was removed")
}
