//! MCP on the wire.

mod arguments;
mod calculator;
mod headers;
mod legacy;
mod notifications;
mod revisions;
mod sessions;
