use std::{error::Error, fmt, io::IsTerminal};

use geomcp_telemetry::Trace;
use serde::{Deserialize, Serialize};
use tracing::{Event, Subscriber};
use tracing_serde::fields::{AsMap, SerializeFieldMap};
use tracing_subscriber::{
    EnvFilter,
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    registry::LookupSpan,
};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

/// Logs to standard error, which leaves standard output to the commands' results.
pub fn init_logging(filter: &str, format: LogFormat) -> anyhow::Result<()> {
    let logger = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_new(filter)?)
        .with_writer(std::io::stderr);
    match format {
        LogFormat::Text => logger.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => logger.event_format(JsonLines).init(),
    }
    Ok(())
}

/// An error with all its sources, for the log.
pub fn causes(error: &(dyn Error + 'static)) -> String {
    anyhow::Chain::new(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// tracing-subscriber's own JSON has no place for the trace id.
struct JsonLines;

#[derive(Serialize)]
struct Line<'a> {
    time: jiff::Timestamp,
    level: &'a str,
    target: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    span_id: Option<String>,
    #[serde(flatten)]
    fields: SerializeFieldMap<'a, Event<'a>>,
}

impl<S, N> FormatEvent<S, N> for JsonLines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let trace = Trace::current();
        let line = Line {
            time: jiff::Timestamp::now(),
            level: event.metadata().level().as_str(),
            target: event.metadata().target(),
            trace_id: trace.id().map(|id| id.to_string()),
            span_id: trace.span_id(),
            fields: event.field_map(),
        };
        writeln!(writer, "{}", serde_json::to_string(&line).map_err(|_| fmt::Error)?)
    }
}
