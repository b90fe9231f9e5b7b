//! The spans of a call's way through NATS, and gauges of what NATS holds.

use std::time::Duration;

use futures::TryStreamExt;
use geomcp_telemetry::{Gauge, KeyValue, SpanBuilder, SpanKind, Trace, meter};
use geomcp_wire::bus::Call;

use crate::{Bus, Error, Result};

const POLL: Duration = Duration::from_secs(5);

/// Starts a span on the sender's side, and makes it the parent of the worker's.
pub fn departure(operation: &'static str, kind: SpanKind, call: &mut Call) -> Trace {
    let trace = Trace::current().step(|| describe(operation, kind, call));
    call.traceparent = trace.traceparent();
    trace
}

/// Starts a span on the worker's side.
pub fn arrival(operation: &'static str, call: &Call) -> Trace {
    Trace::remote(&call.traceparent).step(|| describe(operation, SpanKind::Consumer, call))
}

fn describe(operation: &'static str, kind: SpanKind, call: &Call) -> SpanBuilder {
    SpanBuilder::from_name(format!("{operation} {}", call.toolset)).with_kind(kind).with_attributes(
        [
            KeyValue::new("messaging.system", "nats"),
            KeyValue::new("messaging.operation.name", operation),
            KeyValue::new("messaging.destination.name", call.toolset.clone()),
        ],
    )
}

impl Bus {
    pub(crate) async fn keep_gauges(self) {
        let (meter, bus) = (meter(), self.clone());
        meter
            .u64_observable_gauge("geomcp.nats.connected")
            .with_description("1 while this process is connected to NATS")
            .with_callback(move |gauge| gauge.observe(bus.require_connection().is_ok().into(), &[]))
            .build();
        let calls = meter
            .u64_gauge("geomcp.queue.calls")
            .with_description("Durable calls in the whole cluster")
            .build();
        let log = meter
            .f64_gauge("geomcp.log.utilization")
            .with_description("The share of nats.log_bytes that is in use")
            .with_unit("1")
            .build();
        loop {
            if let Err(error) = self.read_gauges(&calls, &log).await {
                tracing::debug!(?error, "cannot read the gauges");
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn read_gauges(&self, calls: &Gauge<u64>, log: &Gauge<f64>) -> Result<()> {
        if let Some(info) = self.log.find().await? {
            log.record(info.state.bytes as f64 / info.config.max_bytes as f64, &[]);
        }
        let mut queues = self.queue.stream()?.consumers();
        while let Some(queue) = queues.try_next().await.map_err(Error::unavailable)? {
            let toolset = KeyValue::new("geomcp.toolset", queue.name);
            let running = queue.num_ack_pending as u64;
            for (state, count) in [("waiting", queue.num_pending), ("running", running)] {
                calls.record(count, &[toolset.clone(), KeyValue::new("state", state)]);
            }
        }
        Ok(())
    }
}
