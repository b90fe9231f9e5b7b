//! Where spans and metrics go. OTLP follows OpenTelemetry's own `OTEL_` variables, and is sent from
//! threads of its own through bounded queues, so no call ever waits for a collector.

use std::{env, net::SocketAddr, time::Duration};

use anyhow::{Context, ensure};
use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::get,
};
use opentelemetry::{KeyValue, global, trace::TracerProvider};
use opentelemetry_otlp::{MetricExporter, SpanExporter};
use opentelemetry_prometheus::PrometheusExporter;
use opentelemetry_sdk::{
    Resource,
    metrics::SdkMeterProvider,
    resource::{EnvResourceDetector, TelemetryResourceDetector},
    trace::SdkTracerProvider,
};
use prometheus::{Registry, TEXT_FORMAT, TextEncoder};
use tokio::task::spawn_blocking;

/// How long a collector may hold up the end of the process.
const FLUSH_TIME: Duration = Duration::from_secs(2);

pub struct Exporters {
    traces: Option<SdkTracerProvider>,
    metrics: SdkMeterProvider,
}

impl Exporters {
    /// Must come before the first use of any instrument, and after rustls has its provider.
    pub async fn start(
        service: String,
        metrics_listen: Option<SocketAddr>,
    ) -> anyhow::Result<Self> {
        let resource = describe(service);
        let mut metrics = SdkMeterProvider::builder().with_resource(resource.clone());
        if let Some(address) = metrics_listen {
            metrics = metrics.with_reader(serve_prometheus(address).await?);
        }
        if has_collector("METRICS")? {
            let exporter = MetricExporter::builder().with_http().build();
            metrics = metrics.with_periodic_exporter(exporter.context("cannot export metrics")?);
        }
        let metrics = metrics.build();
        // Without a reader, the SDK logs an error for every observed instrument.
        if metrics_listen.is_some() || has_collector("METRICS")? {
            global::set_meter_provider(metrics.clone());
            count_tasks();
        }

        let mut traces = None;
        if has_collector("TRACES")? {
            let exporter = SpanExporter::builder().with_http().build();
            let provider = SdkTracerProvider::builder()
                .with_resource(resource)
                .with_batch_exporter(exporter.context("cannot export traces")?);
            geomcp_telemetry::trace_with(traces.insert(provider.build()).tracer("geomcp"));
        }
        Ok(Self { traces, metrics })
    }

    /// Sends what is still queued. The SDK logs its own failures.
    pub async fn stop(self) {
        let Self { traces, metrics } = self;
        let traces = spawn_blocking(move || traces.map(|traces| traces.shutdown()));
        let metrics = spawn_blocking(move || metrics.shutdown());
        let both = async { tokio::join!(traces, metrics) };
        if tokio::time::timeout(FLUSH_TIME, both).await.is_err() {
            tracing::warn!("the collector did not take the last telemetry");
        }
    }
}

fn count_tasks() {
    let runtime = tokio::runtime::Handle::current().metrics();
    geomcp_telemetry::meter()
        .u64_observable_gauge("geomcp.tasks")
        .with_description("Async tasks that have not ended")
        .with_callback(move |gauge| gauge.observe(runtime.num_alive_tasks() as u64, &[]))
        .build();
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The SDK would otherwise send to localhost, and pass over a protocol that it was built without.
fn has_collector(signal: &str) -> anyhow::Result<bool> {
    let setting = |name: &str| {
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}"))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    let is_declined = variable(&format!("OTEL_{signal}_EXPORTER")).is_some_and(|to| to == "none");
    if setting("ENDPOINT").is_none() || is_declined {
        return Ok(false);
    }
    ensure!(
        setting("PROTOCOL").is_none_or(|protocol| protocol == "http/protobuf"),
        "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, which collectors take on port 4318"
    );
    Ok(true)
}

fn describe(service: String) -> Resource {
    Resource::builder_empty()
        .with_attributes([
            KeyValue::new("service.version", env!("CARGO_PKG_VERSION")),
            KeyValue::new("service.instance.id", uuid::Uuid::new_v4().to_string()),
        ])
        .with_detectors(&[
            Box::new(TelemetryResourceDetector),
            Box::new(EnvResourceDetector::new()),
        ])
        .with_service_name(variable("OTEL_SERVICE_NAME").unwrap_or(service))
        .build()
}

/// Metrics have a listener of their own, so that no public route can reach them.
async fn serve_prometheus(address: SocketAddr) -> anyhow::Result<PrometheusExporter> {
    let registry = Registry::new();
    let exporter = opentelemetry_prometheus::exporter()
        .with_registry(registry.clone())
        .scope_info_enabled(false)
        .build()?;
    let scrape = async move || match TextEncoder::new().encode_to_string(&registry.gather()) {
        Ok(text) => Ok(([(CONTENT_TYPE, TEXT_FORMAT)], text)),
        Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
    };
    let listener = crate::bind(address).await.context("bad metrics_listen")?;
    tokio::spawn(axum::serve(listener, Router::new().route("/metrics", get(scrape))).into_future());
    Ok(exporter)
}
