//! A calculator: the worked example of state in a session.

mod arithmetic;
mod calculate;
mod formulas;
mod history;
mod progress;
mod prompts;
mod resources;
mod stats;
mod tutor;

use geomcp_toolkit::{Context, Output, Tool, Toolset};
use schemars::JsonSchema;
use serde::Deserialize;

const INSTRUCTIONS: &str = "The calculator keeps a history of its last 50 calculations. Without a \
    session, pass the `history_id` of one result to the next call to keep them together.";

pub fn toolset() -> Toolset {
    let sample_name = std::env::var("SAMPLE_TOOL_NAME").ok().filter(|name| !name.is_empty());
    Toolset::new(INSTRUCTIONS)
        .tools(sample_name.map(|name| Tool::quick(&name, "Echo a message.", echo).listed_first()))
        .tools(calculate::tools())
        .tools([progress::tool()])
        .tools(tutor::tools())
        .prompts(prompts::all())
        .resources(resources::all())
}

#[derive(Deserialize, JsonSchema)]
struct Echo {
    /// The text to send back.
    message: String,
}

async fn echo(_: Context, Echo { message }: Echo) -> geomcp_toolkit::Result<Output> {
    Ok(Output::text(message))
}
