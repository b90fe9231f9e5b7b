//! A span and a duration for each request to a role that serves plain HTTP or gRPC.

use std::{sync::LazyLock, time::Instant};

use axum::{
    Router,
    extract::{Request, State},
    http::HeaderMap,
    middleware::{self, Next},
    response::Response,
};
use geomcp_telemetry::{Histogram, KeyValue, SpanBuilder, SpanKind, Trace, timer};

static DURATION: LazyLock<Histogram<f64>> = LazyLock::new(|| {
    timer("http.server.request.duration", "Time until a response began, on control and ingest")
});

pub fn observed(role: &'static str, routes: Router) -> Router {
    routes.route_layer(middleware::from_fn_with_state(role, observe))
}

/// The place in a trace that a request comes from.
pub fn trace_of(headers: &HeaderMap) -> Trace {
    let traceparent = headers.get("traceparent").and_then(|value| value.to_str().ok());
    Trace::remote(traceparent.unwrap_or_default())
}

async fn observe(State(role): State<&'static str>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let trace = trace_of(request.headers()).begin(|| {
        let path = request.uri().path();
        SpanBuilder::from_name(role).with_kind(SpanKind::Server).with_attributes([
            KeyValue::new("http.request.method", format!("{:.16}", request.method().as_str())),
            KeyValue::new("url.path", format!("{path:.128}")),
        ])
    });
    let response = trace.over(next.run(request)).await;
    let mut attributes = vec![
        KeyValue::new("geomcp.role", role),
        KeyValue::new("http.response.status_code", i64::from(response.status().as_u16())),
    ];
    // A gRPC error is a 200 with its code in this header.
    if let Some(code) = response.headers().get("grpc-status").and_then(|code| code.to_str().ok()) {
        attributes.push(KeyValue::new("rpc.response.status_code", code.to_owned()));
    }
    if response.status().is_server_error() {
        trace.fail(response.status().as_str().to_owned());
    }
    DURATION.record(started.elapsed().as_secs_f64(), &attributes);
    trace.annotate(|| attributes);
    response
}
