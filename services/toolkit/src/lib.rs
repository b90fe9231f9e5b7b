//! What a toolset is made of, and the context of its calls. See `docs/toolsets.md`.

mod arguments;
mod context;
mod error;
mod handler;
mod prompt;
mod question;
mod resource;
mod schema;
mod state;
mod tool;
mod toolset;

pub mod host;

pub use context::{Context, Link, Progress};
pub use error::{Error, Result, did_you_mean};
pub use geomcp_protocol::{
    Capability, Content, LogLevel, MAX_RESULT_BYTES, PromptArgument, PromptSpec, ResourceContents,
    TaskSupport,
};
pub use handler::{Handler, with_state};
pub use host::{Announcer, Change};
pub use prompt::{Prompt, PromptArguments, PromptMessage, TenantPrompts};
pub use question::Question;
pub use resource::{Resource, ResourceRequest};
pub use state::State;
pub use tool::{NoArguments, Output, Tool};
pub use toolset::{Chunk, Download, Toolset};
