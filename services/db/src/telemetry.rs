//! The span and the metrics of one use of a connection.

use std::{mem, slice, sync::LazyLock, time::Instant};

use geomcp_telemetry::{Histogram, KeyValue, SpanBuilder, SpanKind, Trace, timer};

use crate::{Access, Error};

struct Metrics {
    waits: Histogram<f64>,
    operations: Histogram<f64>,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics {
    waits: timer("db.client.connection.wait_time", "The wait for a pooled connection"),
    operations: timer("db.client.operation.duration", "The time for which a connection was used"),
});

/// Adds a statement to the span of the work that runs it. Values must be bound, not in its text.
pub fn note_statement(text: &str) {
    Trace::current().annotate(|| [KeyValue::new("db.query.text", text.to_owned())]);
}

enum State {
    Waiting,
    Refused(&'static str),
    Connected,
}

/// Begins with the wait for a connection, and ends when it is dropped.
pub(crate) struct Usage {
    pub trace: Trace,
    pool: KeyValue,
    since: Instant,
    state: State,
}

impl Usage {
    pub fn begin(access: Access) -> Self {
        let trace = Trace::current().step(|| {
            SpanBuilder::from_name("postgresql")
                .with_kind(SpanKind::Client)
                .with_attributes([KeyValue::new("db.system.name", "postgresql")])
        });
        let name = match access {
            Access::Owner => "owner",
            Access::Reader => "reader",
            Access::Writer => "writer",
        };
        let pool = KeyValue::new("db.client.connection.pool.name", name);
        Self { trace, pool, since: Instant::now(), state: State::Waiting }
    }

    pub fn refused(&mut self, error: &Error) {
        self.state = State::Refused(if let Error::Busy = error { "busy" } else { "unavailable" });
    }

    pub fn connected(&mut self) {
        self.state = State::Connected;
        METRICS.waits.record(self.lap(), slice::from_ref(&self.pool));
        self.trace.note("connected");
    }

    fn lap(&mut self) -> f64 {
        let began = mem::replace(&mut self.since, Instant::now());
        (self.since - began).as_secs_f64()
    }
}

impl Drop for Usage {
    fn drop(&mut self) {
        let (seconds, pool) = (self.lap(), self.pool.clone());
        match self.state {
            // A wait that its caller gave up on is the kind that matters most.
            State::Waiting => METRICS.waits.record(seconds, &[pool]),
            State::Refused(error_type) => {
                METRICS.waits.record(seconds, &[pool, KeyValue::new("error.type", error_type)]);
                self.trace.fail(error_type);
            }
            State::Connected => METRICS.operations.record(seconds, &[pool]),
        }
    }
}
