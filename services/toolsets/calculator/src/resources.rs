use std::{f64::consts, time::Instant};

use geomcp_toolkit::{
    Context, Error, Resource, ResourceContents, ResourceRequest, Result, with_state,
};
use serde_json::json;

use crate::{formulas::FORMULAS, history::Handle, stats};

pub fn all() -> [Resource; 5] {
    let history_is = "The last 50 calculations under a history_id. In a session, `current` names \
                      its history and a number names one calculation of it.";
    let stats_is = "The worker's uptime and this tenant's calls to the calculator.";
    [
        Resource::new("calculator://constants", "constants", "Mathematical constants.", constants),
        Resource::new("calculator://history/{id}", "history", history_is, history)
            .suggest(["current"]),
        Resource::new("calculator://stats", "stats", stats_is, with_state(&Instant::now(), usage)),
        Resource::new(
            "session://info/{sessionId}",
            "session",
            "The caller's own session.",
            session,
        ),
        Resource::new("formulas://library", "formulas", "Common formulas, explained.", library),
    ]
}

async fn constants(_: Context, request: ResourceRequest) -> Result<ResourceContents> {
    let constants = json!({
        "pi": consts::PI,
        "e": consts::E,
        "tau": consts::TAU,
        "phi": (1.0 + 5f64.sqrt()) / 2.0,
        "sqrt2": consts::SQRT_2,
        "ln2": consts::LN_2,
        "ln10": consts::LN_10,
    });
    request.json(&constants)
}

async fn history(cx: Context, request: ResourceRequest) -> Result<ResourceContents> {
    let number = request.variable.parse::<u64>().ok().filter(|_| request.variable.len() < 20);
    let is_own = number.is_some() || request.variable == "current";
    let history =
        Handle { history_id: (!is_own).then(|| request.variable.clone()) }.load(&cx).await?;
    let Some(number) = number else { return request.json(&history) };
    match history.calculations.iter().find(|entry| entry.id == number) {
        Some(entry) => request.json(entry),
        None => Err(Error::NotFound(format!("calculation {number} is not among the last 50"))),
    }
}

async fn usage(
    started: Instant,
    cx: Context,
    request: ResourceRequest,
) -> Result<ResourceContents> {
    let counts = stats::counts(&cx).get().await?.unwrap_or_default();
    request.json(&json!({
        "uptime_seconds": started.elapsed().as_secs(),
        "total_requests": counts.values().sum::<u64>(),
        "requests": counts,
    }))
}

async fn session(cx: Context, request: ResourceRequest) -> Result<ResourceContents> {
    let own = cx.session().filter(|session| session.id == request.variable);
    let session = own.ok_or_else(|| Error::NotFound("that is not this caller's session".into()))?;
    let history = Handle { history_id: None }.load(&cx).await?;
    request.json(&json!({
        "session_id": session.id,
        "client": session.client_name,
        "created_at": session.created_at,
        "calculations": history.calculations.last().map_or(0, |last| last.id),
    }))
}

async fn library(_: Context, request: ResourceRequest) -> Result<ResourceContents> {
    request.json(&json!({ "formulas": FORMULAS }))
}
