//! Spans and instruments that cost next to nothing while nobody collects them. The runtime crate
//! decides where they go.

mod instruments;
mod trace;

pub use instruments::{count_lookup, counter, meter, timer};
pub use opentelemetry::{
    KeyValue,
    metrics::{Counter, Gauge, Histogram, UpDownCounter},
    trace::{SpanBuilder, SpanKind},
};
pub use trace::{Trace, trace_with};
