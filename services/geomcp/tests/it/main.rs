//! Tests against real Postgres, real NATS and real `geomcp` processes.

mod browser;
mod calls;
mod chaos;
mod clients;
mod dev;
mod feeds;
mod geo;
mod import;
mod load;
mod mcp;
mod payments;
mod platform;
mod properties;
mod refusals;
mod server;
mod support;
mod telemetry;
