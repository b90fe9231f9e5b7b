//! Tests against real Postgres, real NATS and real `geomcp` processes.

mod refusals;
mod support;
