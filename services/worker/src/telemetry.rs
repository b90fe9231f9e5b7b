//! The worker's spans and metrics.

use std::{sync::LazyLock, time::Instant};

use geomcp_bus::{Delivery, arrival};
use geomcp_telemetry::{Counter, Histogram, KeyValue, Trace, counter, timer};
use geomcp_wire::bus::{Call, Cause, Operation, Outcome};

struct Metrics {
    runs: Histogram<f64>,
    queue_waits: Histogram<f64>,
    redeliveries: Counter<u64>,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics {
    runs: timer("geomcp.worker.call.duration", "The time that a worker spent with a call"),
    queue_waits: timer("geomcp.queue.wait_time", "Time from a call's acceptance to its first run"),
    redeliveries: counter(
        "geomcp.worker.redeliveries",
        "Durable calls that came to a worker again",
    ),
});

/// This worker's time with one call, which ends when it is dropped.
pub struct Run {
    pub trace: Trace,
    started: Instant,
    attributes: [KeyValue; 2],
}

impl Run {
    pub fn quick(call: &Call) -> Self {
        Self::begin(call, "quick")
    }

    pub fn durable(delivery: &Delivery) -> Self {
        // Ended at once, since the span of the run itself is lost if the worker dies.
        arrival("receive", &delivery.call);
        let is_repeat = delivery.is_repeat();
        METRICS.redeliveries.add(is_repeat.into(), &[toolset(&delivery.call)]);
        let run = Self::begin(&delivery.call, "durable");
        run.trace.annotate(|| [KeyValue::new("geomcp.redelivered", is_repeat)]);
        run
    }

    fn begin(call: &Call, lane: &'static str) -> Self {
        let trace = arrival("process", call);
        let attributes = [toolset(call), KeyValue::new("geomcp.lane", lane)];
        trace.annotate(|| attributes.clone());
        Self { trace, started: Instant::now(), attributes }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        METRICS.runs.record(self.started.elapsed().as_secs_f64(), &self.attributes);
    }
}

/// Marks the current run's span if the outcome is a failure.
pub fn note_outcome(outcome: &Outcome) {
    match outcome.cause() {
        None => {}
        Some(Cause::NeedsDurableLane) => Trace::current().note("moved to the durable lane"),
        Some(_) => Trace::current().fail(outcome.label()),
    }
}

pub fn note_first_run(call: &Call, accepted: i64) {
    METRICS.queue_waits.record(geomcp_bus::since(accepted).as_secs_f64(), &[toolset(call)]);
}

/// A resource's URI is an argument, and a prompt's name may be a tenant's own.
pub fn loggable_name(call: &Call) -> &str {
    match call.operation() {
        Operation::CallTool | Operation::Download => &call.name,
        other => other.as_str_name(),
    }
}

fn toolset(call: &Call) -> KeyValue {
    KeyValue::new("geomcp.toolset", call.toolset.clone())
}
