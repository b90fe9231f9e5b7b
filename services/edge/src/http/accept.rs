use axum::http::{HeaderMap, StatusCode, header::ACCEPT};
use geomcp_protocol::code;

use crate::refusal::{Refusal, Result};

/// The kinds of response that a client takes.
#[derive(Clone, Copy)]
pub struct Accept {
    pub json: bool,
    pub sse: bool,
    /// Whether it named SSE, where a wildcard would only tolerate it.
    pub names_sse: bool,
}

impl Accept {
    pub fn of(headers: &HeaderMap) -> Result<Self> {
        let values = headers.get_all(ACCEPT).into_iter().filter_map(|value| value.to_str().ok());
        let ranges: Vec<&str> = values
            .flat_map(|value| value.split(','))
            .filter(|range| !range.trim_end().ends_with("q=0"))
            .filter_map(|range| range.split(';').next().map(str::trim))
            .filter(|range| !range.is_empty())
            .collect();
        let names = |kind: &str| ranges.iter().any(|range| range.eq_ignore_ascii_case(kind));
        let takes_any = ranges.is_empty() || names("*/*");
        let names_sse = names("text/event-stream");
        let json = takes_any || names("application/json") || names("application/*");
        let sse = takes_any || names_sse || names("text/*");
        if json || sse {
            return Ok(Self { json, sse, names_sse });
        }
        Err(not_acceptable("application/json or text/event-stream"))
    }
}

pub fn not_acceptable(needed: &str) -> Refusal {
    Refusal::new(code::INVALID_REQUEST, format!("the Accept header must allow {needed}"))
        .with_status(StatusCode::NOT_ACCEPTABLE)
}
