//! Tests against real Postgres, real NATS and real `geomcp` processes.

mod geo;
mod refusals;
mod support;
