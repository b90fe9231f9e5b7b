//! Tools that run as tasks.

use std::time::Duration;

use geomcp_toolkit::{Context, Error, NoArguments, Output, Result, TaskSupport, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;

use crate::questions::{field, greet, user_name};

/// Long enough that the call is not answered directly.
const WORK: Duration = Duration::from_millis(500);

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::quick("greet", "Greet by name, never as a task.", async |_, Greet { name }| {
            Ok(Output::text(format!("Hello, {name}!")))
        }),
        Tool::new("slow_compute", "Sleep, then return.", slow_compute),
        Tool::new("failing_job", "End in a tool error.", fail).tasks(TaskSupport::Required),
        Tool::new("protocol_error_job", "End in a panic.", crash),
        Tool::new("confirm_delete", "Ask for a confirmation.", confirm_delete),
        Tool::new("multi_input", "Ask two questions at once.", multi_input),
        Tool::quick("test_tool_with_task", "Ask first, then become a task.", ask_then_work)
            .tasks(TaskSupport::Required),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Greet {
    /// Whom to greet.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Slow {
    /// How long to sleep.
    #[schemars(range(max = 600))]
    seconds: u64,
    /// Returned in the result.
    #[serde(default)]
    label: String,
}

async fn slow_compute(_: Context, Slow { seconds, label }: Slow) -> Result<Output> {
    sleep(Duration::from_secs(seconds)).await;
    Output::json(&json!({ "slept": seconds, "label": label }))
}

async fn fail(_: Context, _: NoArguments) -> Result<Output> {
    sleep(WORK).await;
    Err(Error::failed("the job failed, as it always does"))
}

async fn crash(_: Context, _: NoArguments) -> Result<Output> {
    sleep(WORK).await;
    panic!("protocol_error_job always panics")
}

#[derive(Deserialize, JsonSchema)]
struct Delete {
    /// The file to ask about. Nothing is deleted.
    #[serde(default)]
    filename: String,
}

async fn confirm_delete(cx: Context, Delete { filename }: Delete) -> Result<Output> {
    let answer =
        cx.ask(field("confirm", &format!("Delete {filename:.200}?"), "confirm", "boolean"))?;
    Ok(Output::text(format!("Answer for {filename}: {answer}")))
}

async fn multi_input(cx: Context, _: NoArguments) -> Result<Output> {
    let answers = cx.ask_all([user_name(), field("confirm", "Go on?", "confirm", "boolean")])?;
    Ok(Output::text(json!(answers).to_string()))
}

async fn ask_then_work(cx: Context, _: NoArguments) -> Result<Output> {
    let greeting = greet(&cx)?;
    cx.require_durable_lane()?;
    sleep(WORK).await;
    Ok(greeting)
}
