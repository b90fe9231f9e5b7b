//! Requests that a worker answers: each is routed to a toolset and sent down a lane.

mod ids;
mod input;
mod lanes;
mod logged;
mod lookup;
pub mod outcome;
mod relay;
mod tool;
mod window;

use std::time::Duration;

use geomcp_wire::bus::{Call, Operation};

pub use self::{
    ids::{EventId, FeedPosition, StreamName},
    input::respond,
    lanes::SILENCE,
    logged::LoggedCall,
    lookup::{complete, get_prompt, list_tenant_prompts, read_resource, resource_toolset},
    relay::{relay, resume},
    tool::{call_tool, find_tool, missing_capability, start_task},
    window::Windows,
};
use crate::client::Client;

/// For prompts, resources and completion, which declare no deadline of their own.
const LOOKUP_DEADLINE: Duration = Duration::from_secs(30);

fn new_call(client: &Client, toolset: String, operation: Operation, name: String) -> Call {
    Call {
        toolset,
        operation: operation.into(),
        name,
        caller: Some(client.caller()),
        deadline: geomcp_bus::after(LOOKUP_DEADLINE),
        ..Call::default()
    }
}
