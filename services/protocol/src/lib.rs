//! JSON-RPC and MCP types, and the differences between revisions. No I/O.

mod capability;
mod content;
mod error;
mod log_level;
mod manifest;
mod message;
mod revision;

pub mod encode;
pub mod headers;

pub use capability::{Capability, ClientCapabilities};
pub use content::{Content, ResourceContents};
pub use error::{RpcError, code};
pub use log_level::LogLevel;
pub use manifest::{
    Lane, Manifest, PromptArgument, PromptSpec, ResourceSpec, TaskSupport, ToolSpec,
};
pub use message::{Body, Message, Meta, Params, Request, RequestId};
pub use revision::Revision;

/// Python's client refuses a longer SSE event, and NATS by default a longer message.
pub const MAX_MESSAGE_BYTES: usize = 1024 * 1024;
/// The largest structured result. Its text copy may double in escaping, and both share a message.
pub const MAX_RESULT_BYTES: usize = 340_000;
