//! The fixtures that the official MCP conformance suite expects a server to have, by the names
//! that its scenarios give.

mod catalog;
mod media;
mod notifications;
mod questions;
mod results;
mod tasks;

use geomcp_toolkit::Toolset;

pub fn toolset() -> Toolset {
    Toolset::new("These tools, prompts and resources are fixtures for testing MCP clients.")
        .tools(results::tools())
        .tools(notifications::tools())
        .tools(questions::tools())
        .tools(tasks::tools())
        .prompts(catalog::prompts())
        .resources(catalog::resources())
}
