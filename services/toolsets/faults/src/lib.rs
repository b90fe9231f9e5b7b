//! Tools that harm their worker on purpose, for fault tests. A worker runs them only if this
//! toolset is named.

use std::time::Duration;

use geomcp_toolkit::{Context, NoArguments, Output, Result, Tool, Toolset};
use nix::sys::signal::{Signal, raise};

const HANG_DEADLINE: Duration = Duration::from_secs(5);

pub fn toolset() -> Toolset {
    Toolset::new("These tools misbehave on purpose, to test the service.").tools([
        Tool::new("panic", "Panic.", panic),
        Tool::new("hang", "Never return.", hang).deadline(HANG_DEADLINE),
        Tool::new("kill_worker", "Kill the worker, every time.", kill_worker),
    ])
}

async fn panic(_: Context, _: NoArguments) -> Result<Output> {
    panic!("this tool always panics")
}

async fn hang(_: Context, _: NoArguments) -> Result<Output> {
    std::future::pending().await
}

async fn kill_worker(_: Context, _: NoArguments) -> Result<Output> {
    unreachable!("the process outlived SIGKILL: {:?}", raise(Signal::SIGKILL))
}
