use std::{borrow::Cow, collections::HashMap, sync::OnceLock};

use opentelemetry::{
    Context, KeyValue,
    context::{FutureExt, WithContext},
    propagation::TextMapPropagator,
    trace::{SpanBuilder, SpanRef, Status, TraceContextExt, TraceId},
};
use opentelemetry_sdk::{propagation::TraceContextPropagator, trace::SdkTracer};

const TRACEPARENT: &str = "traceparent";
/// Version 00 has 55 bytes, and later ones may add fields.
const MAX_TRACEPARENT_BYTES: usize = 512;

static TRACER: OnceLock<SdkTracer> = OnceLock::new();

/// Until this is called no span is made, and a client's trace id is only passed along.
pub fn trace_with(tracer: SdkTracer) {
    TRACER.get_or_init(|| tracer);
}

/// A place in a trace, or in none. Its span ends when the last clone is dropped. Names and
/// attributes come from closures, which run only if they are wanted.
#[derive(Clone, Default)]
pub struct Trace(Context);

impl Trace {
    /// The place of the innermost [`Trace::over`] that is being polled.
    pub fn current() -> Self {
        Self(Context::current())
    }

    /// The place that a W3C `traceparent` names. A malformed one names none.
    pub fn remote(traceparent: &str) -> Self {
        if traceparent.is_empty() || traceparent.len() > MAX_TRACEPARENT_BYTES {
            return Self::default();
        }
        let carrier = HashMap::from([(TRACEPARENT.to_owned(), traceparent.to_owned())]);
        Self(TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier))
    }

    /// Empty outside a trace.
    pub fn traceparent(&self) -> String {
        if self.id().is_none() {
            return String::new();
        }
        let mut carrier = HashMap::new();
        TraceContextPropagator::new().inject_context(&self.0, &mut carrier);
        carrier.remove(TRACEPARENT).unwrap_or_default()
    }

    pub fn id(&self) -> Option<TraceId> {
        let span = self.0.span();
        span.span_context().is_valid().then(|| span.span_context().trace_id())
    }

    pub fn span_id(&self) -> Option<String> {
        self.id().map(|_| self.0.span().span_context().span_id().to_string())
    }

    /// Starts a span below this place, or else a new trace.
    pub fn begin(&self, describe: impl FnOnce() -> SpanBuilder) -> Self {
        match TRACER.get() {
            Some(tracer) => Self(self.0.with_span(describe().start_with_context(tracer, &self.0))),
            None => self.clone(),
        }
    }

    /// Starts a span only within a sampled trace, so that background work makes no traces.
    pub fn step(&self, describe: impl FnOnce() -> SpanBuilder) -> Self {
        if self.0.span().span_context().is_sampled() { self.begin(describe) } else { self.clone() }
    }

    /// Makes this the current place whenever the future or stream is polled.
    pub fn over<T>(&self, work: T) -> WithContext<T> {
        work.with_context(self.0.clone())
    }

    pub fn rename(&self, name: impl FnOnce() -> String) {
        self.if_recording(|span| span.update_name(name()));
    }

    pub fn annotate<A: IntoIterator<Item = KeyValue>>(&self, attributes: impl FnOnce() -> A) {
        self.if_recording(|span| span.set_attributes(attributes()));
    }

    pub fn note(&self, event: &'static str) {
        self.if_recording(|span| span.add_event(event, Vec::new()));
    }

    pub fn link(&self, other: &Self) {
        self.if_recording(|span| span.add_link(other.0.span().span_context().clone(), Vec::new()));
    }

    /// Takes only the error's type, since its message may quote a tenant's arguments.
    pub fn fail(&self, error_type: impl Into<Cow<'static, str>>) {
        self.if_recording(|span| {
            span.set_attribute(KeyValue::new("error.type", error_type.into()));
            span.set_status(Status::error(""));
        });
    }

    fn if_recording(&self, record: impl FnOnce(SpanRef<'_>)) {
        let span = self.0.span();
        if span.is_recording() {
            record(span);
        }
    }
}
