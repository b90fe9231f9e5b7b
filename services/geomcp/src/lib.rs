//! The `geomcp` binary: its roles, its client commands and its development stack.

mod admission;
mod cli;
mod commands;
pub mod dev;
mod remote;
mod serve;
mod settings;
mod toolsets;

pub use cli::Cli;
pub use geomcp_runtime::http_client;
