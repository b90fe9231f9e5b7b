//! `POST /ingest/events`: the body is the file, and the query holds the options.

use std::{pin::pin, sync::Arc, time::Duration};

use axum::{
    Json,
    body::{Body, BodyDataStream},
    extract::{Query, State},
    http::{
        HeaderMap, StatusCode,
        header::{ACCEPT, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use futures::{Stream, StreamExt};
use geomcp_wire::ingest::{ImportOptions, ImportReport};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::{Caller, Error, Ingest, Progress, import::Import, value::quoted};

/// A client that accepts this gets an `Update` a line, the last of them a report or an error.
pub const UPDATES_MEDIA_TYPE: &str = "application/x-ndjson";
const LINGER_TIME: Duration = Duration::from_secs(2);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Update {
    Progress(Progress),
    Report(Box<ImportReport>),
    Error(String),
}

pub async fn import(
    State(ingest): State<Arc<Ingest>>,
    caller: Result<Caller, Error>,
    Query(query): Query<Vec<(String, String)>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Error> {
    let mut chunks = body.into_data_stream();
    let receiving = async {
        let caller = caller?;
        if headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/"))
        {
            return Err(Error::invalid("send the file itself as the body, not a multipart form"));
        }
        Import::receive(&ingest, caller, options(query)?, &mut chunks).await
    };
    let (import, progress) = receiving.await.inspect_err(|_| linger(chunks))?;
    if headers.get(ACCEPT).is_some_and(|accepted| accepted == UPDATES_MEDIA_TYPE) {
        let lines = updates(import, progress)
            .map(|update| serde_json::to_string(&update).map(|json| json + "\n"));
        return Ok(([(CONTENT_TYPE, UPDATES_MEDIA_TYPE)], Body::from_stream(lines)).into_response());
    }
    let report = import.run().await?;
    let status =
        if report.rejected > 0 { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    Ok((status, Json(Update::Report(report.into()))).into_response())
}

/// Discards the rest of a refused upload for a moment. Closing on a client that is still sending
/// resets the connection, and the reason for the refusal is lost.
fn linger(mut chunks: BodyDataStream) {
    let discard = async move { while let Some(Ok(_)) = chunks.next().await {} };
    tokio::spawn(tokio::time::timeout(LINGER_TIME, discard));
}

fn updates(import: Import, progress: watch::Receiver<Progress>) -> impl Stream<Item = Update> {
    async_stream::stream! {
        let mut running = pin!(import.run());
        let outcome = loop {
            if let Ok(outcome) = tokio::time::timeout(PROGRESS_INTERVAL, &mut running).await {
                break outcome;
            }
            let latest = *progress.borrow();
            yield Update::Progress(latest);
        };
        yield match outcome {
            Ok(report) => Update::Report(report.into()),
            Err(error) => Update::Error(error.disclose()),
        };
    }
}

fn options(query: Vec<(String, String)>) -> Result<ImportOptions, Error> {
    let mut options = ImportOptions::default();
    for (name, value) in query {
        match (name.as_str(), value.as_str()) {
            ("source", _) => options.source = value,
            ("file_name", _) => options.file_name = value,
            ("mapping", _) => options.mapping = value,
            ("map", _) => options.map.push(value),
            ("set", _) => options.set.push(value),
            ("date_order", _) => options.date_order = value,
            ("decimal", _) => options.decimal = value,
            ("epoch", _) => options.epoch = value,
            ("dry_run", "" | "true" | "false") => options.dry_run = value != "false",
            _ => {
                return Err(Error::invalid(format!(
                    "{} is no option; there are source, file_name, mapping, map, set, date_order, \
                     decimal, epoch and dry_run=true",
                    quoted(&format!("{name}={value}"))
                )));
            }
        }
    }
    Ok(options)
}
