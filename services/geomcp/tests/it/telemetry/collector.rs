use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use axum::{Router, body::Bytes, routing::post};
use opentelemetry_proto::tonic::{
    collector::{metrics::v1::ExportMetricsServiceRequest, trace::v1::ExportTraceServiceRequest},
    common::v1::{KeyValue, any_value::Value},
};
use prost::Message;
use tokio::net::TcpListener;

use crate::support::eventually;

#[derive(Clone, Debug)]
pub struct Span {
    pub trace: String,
    pub id: String,
    pub parent: String,
    pub name: String,
    /// Its own, and its process's.
    attributes: BTreeMap<String, String>,
}

impl Span {
    pub fn get(&self, attribute: &str) -> &str {
        self.attributes.get(attribute).map_or("", String::as_str)
    }
}

#[derive(Default)]
pub struct Received {
    pub spans: Vec<Span>,
    pub metrics: BTreeSet<String>,
    /// Every request's body, end to end.
    pub bytes: Vec<u8>,
}

/// An OTLP/HTTP receiver.
pub struct Collector {
    pub url: String,
    pub received: Arc<Mutex<Received>>,
}

impl Collector {
    pub async fn start() -> Self {
        let received = Arc::<Mutex<Received>>::default();
        let handler = |take: fn(&mut Received, Bytes)| {
            let received = received.clone();
            post(async move |body: Bytes| {
                let mut received = received.lock().unwrap();
                received.bytes.extend(&body);
                take(&mut received, body);
            })
        };
        let routes = Router::new()
            .route("/v1/traces", handler(take_spans))
            .route("/v1/metrics", handler(take_metrics));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, received }
    }

    pub fn spans(&self, trace: &str, name: &str) -> Vec<Span> {
        let spans = &self.received.lock().unwrap().spans;
        spans.iter().filter(|span| span.trace == trace && span.name == name).cloned().collect()
    }

    /// Waits for a span of the trace.
    pub async fn span(&self, trace: &str, name: &str) -> Span {
        eventually(name, async || !self.spans(trace, name).is_empty()).await;
        self.spans(trace, name).remove(0)
    }
}

fn take_spans(received: &mut Received, body: Bytes) {
    for process in ExportTraceServiceRequest::decode(body).unwrap().resource_spans {
        let resource = process.resource.unwrap().attributes;
        for span in process.scope_spans.into_iter().flat_map(|scope| scope.spans) {
            received.spans.push(Span {
                trace: hex(&span.trace_id),
                id: hex(&span.span_id),
                parent: hex(&span.parent_span_id),
                attributes: resource.iter().chain(&span.attributes).map(as_text).collect(),
                name: span.name,
            });
        }
    }
}

fn take_metrics(received: &mut Received, body: Bytes) {
    let processes = ExportMetricsServiceRequest::decode(body).unwrap().resource_metrics;
    let scopes = processes.into_iter().flat_map(|process| process.scope_metrics);
    received.metrics.extend(scopes.flat_map(|scope| scope.metrics).map(|metric| metric.name));
}

fn as_text(attribute: &KeyValue) -> (String, String) {
    let text = match attribute.value.clone().unwrap().value.unwrap() {
        Value::StringValue(text) => text,
        Value::IntValue(number) => number.to_string(),
        Value::BoolValue(flag) => flag.to_string(),
        other => format!("{other:?}"),
    };
    (attribute.key.clone(), text)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
