//! A tenant's requests to the calculator's tools, counted across workers.

use std::collections::BTreeMap;

use geomcp_toolkit::{Context, Handler, Output, State, Tool};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub type Counts = BTreeMap<String, u64>;

pub fn counts(cx: &Context) -> State<Counts> {
    cx.tenant_state("requests")
}

/// A tool whose calls are counted, once each.
pub fn counted<A: DeserializeOwned + JsonSchema + Send + 'static>(
    name: &'static str,
    description: &str,
    handler: impl Handler<A, Output>,
) -> Tool {
    Tool::new(name, description, move |cx: Context, arguments: A| {
        let (counts, call) = (counts(&cx), handler.call(cx, arguments));
        async move {
            counts.update(|counts| *counts.entry(name.into()).or_default() += 1).await?;
            call.await
        }
    })
}
