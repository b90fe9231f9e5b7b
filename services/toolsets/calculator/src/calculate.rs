//! The tools that calculate and remember.

use geomcp_toolkit::{Context, Error, Output, Progress, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    arithmetic::{Advanced, Binary, Calculation},
    history::{Entry, Handle},
    stats::counted,
};

const MAX_BATCH: usize = 100;

pub fn tools() -> [Tool; 3] {
    let advanced = "Apply factorial, power, sqrt, log, sin, cos or tan to a number.";
    let batch = "Do up to 100 calculations, with progress. One that fails does not stop the rest.";
    [
        counted("calculate", "Add, subtract, multiply or divide two numbers.", calculate)
            .returns::<Recorded>(),
        counted("batch_calculate", batch, batch_calculate),
        counted("advanced_calculate", advanced, advanced_calculate).returns::<Recorded>(),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct WithHandle<T> {
    #[serde(flatten)]
    pub input: T,
    #[serde(flatten)]
    pub handle: Handle,
}

#[derive(Serialize, JsonSchema)]
pub struct Recorded {
    #[serde(flatten)]
    entry: Entry,
    /// Names the history, which is at calculator://history/{history_id}.
    history_id: String,
}

pub async fn record(
    cx: &Context,
    handle: &Handle,
    evaluated: Result<Calculation, String>,
) -> Result<Output> {
    let (history_id, mut entries) = handle.record(cx, &[evaluated.map_err(Error::Failed)?]).await?;
    Output::json(&Recorded { entry: entries.remove(0), history_id })
}

async fn calculate(cx: Context, arguments: WithHandle<Binary>) -> Result<Output> {
    record(&cx, &arguments.handle, arguments.input.evaluate()).await
}

async fn advanced_calculate(cx: Context, arguments: WithHandle<Advanced>) -> Result<Output> {
    record(&cx, &arguments.handle, arguments.input.evaluate()).await
}

#[derive(Deserialize, JsonSchema)]
struct Batch {
    /// The calculations, in order.
    calculations: Vec<Binary>,
}

async fn batch_calculate(cx: Context, arguments: WithHandle<Batch>) -> Result<Output> {
    let total = arguments.input.calculations.len();
    if !(1..=MAX_BATCH).contains(&total) {
        return Err(Error::invalid(format!("`calculations` must hold 1 to {MAX_BATCH} items")));
    }
    let (mut results, mut succeeded) = (Vec::new(), Vec::new());
    for (done, binary) in (1..).zip(arguments.input.calculations) {
        let evaluated = binary.evaluate();
        results
            .push(evaluated.as_ref().map_or_else(|error| json!({ "error": error }), |c| json!(c)));
        succeeded.extend(evaluated);
        cx.progress(Progress::new(done).total(total as u64)).await?;
    }
    let (history_id, _) = arguments.handle.record(&cx, &succeeded).await?;
    Output::json(&json!({ "results": results, "history_id": history_id }))
}
