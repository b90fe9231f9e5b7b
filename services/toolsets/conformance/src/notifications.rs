//! Tools that send notifications.

use std::time::Duration;

use geomcp_toolkit::{Change, Context, LogLevel, NoArguments, Output, Progress, Result, Tool};
use tokio::time::sleep;

use crate::catalog::WATCHED_URI;

const PAUSE: Duration = Duration::from_millis(50);

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new("test_tool_with_logging", "Log three messages.", log),
        Tool::new("test_logging_tool", "Log three messages.", log),
        Tool::new("test_tool_with_progress", "Report progress three times.", report),
        Tool::new("test_reconnection", "Close the stream, then finish.", reconnect),
        announcing("test_trigger_tool_change", Change::ToolList),
        announcing("test_trigger_prompt_change", Change::PromptList),
        announcing("test_trigger_resource_update", Change::Resources(vec![WATCHED_URI.into()])),
    ]
}

fn announcing(name: &str, change: Change) -> Tool {
    Tool::new(name, "Announce a change to listeners.", move |cx: Context, _: NoArguments| {
        let change = change.clone();
        async move { cx.announce(change).await.map(|()| Output::text("Announced.")) }
    })
}

async fn log(cx: Context, _: NoArguments) -> Result<Output> {
    for message in ["Tool execution started", "Tool processing data", "Tool execution completed"] {
        cx.log(LogLevel::Info, message).await?;
        sleep(PAUSE).await;
    }
    Ok(Output::text("Logged three messages."))
}

async fn report(cx: Context, _: NoArguments) -> Result<Output> {
    for done in [0, 50, 100] {
        cx.progress(Progress::new(done).total(100)).await?;
        sleep(PAUSE).await;
    }
    Ok(Output::text("Reported progress."))
}

async fn reconnect(cx: Context, _: NoArguments) -> Result<Output> {
    cx.release_connection().await?;
    sleep(PAUSE).await;
    Ok(Output::text("Finished after the stream closed."))
}
