//! Tests against real Postgres, real NATS and real `geomcp` processes.

mod calls;
mod clients;
mod dev;
mod feeds;
mod geo;
mod import;
mod mcp;
mod payments;
mod platform;
mod refusals;
mod server;
mod support;
