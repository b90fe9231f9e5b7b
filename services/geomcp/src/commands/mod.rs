//! The commands that are clients of a running service.

pub mod call;
pub mod events;
pub mod import;
mod ingest;
pub mod operator;
pub mod probe;
pub mod prompts;
pub mod stdio;
