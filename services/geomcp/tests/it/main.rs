//! Tests against real Postgres, real NATS and real `geomcp` processes.

mod calls;
mod clients;
mod dev;
mod geo;
mod mcp;
mod refusals;
mod support;
