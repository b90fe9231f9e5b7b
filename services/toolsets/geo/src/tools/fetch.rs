use geomcp_geo::row::Event;
use geomcp_toolkit::{Context, Error, Output, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Geo,
    error::{Result, handler},
    render,
};

pub fn tool(geo: &Geo) -> Tool {
    let description =
        "Read one event in full: its columns, its whole payload and a readable `text`.";
    Tool::quick("fetch", description, handler(geo, fetch)).title("Fetch an event")
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// An id from search, or the publisher's as `source:external_id`, such as `usgs:us7000q0bm`.
    id: String,
}

async fn fetch(geo: Geo, cx: Context, Arguments { id }: Arguments) -> Result<Output> {
    let Some(row) = geo.lookups.find(&geo.db(&cx), &id).await? else {
        return Err(
            Error::Failed(format!("event `{id:.128}` not found; search gives valid ids")).into()
        );
    };
    Ok(Output::Json(render::document(&Event::read(&row)?)?))
}
