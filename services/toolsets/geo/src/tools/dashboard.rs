use geomcp_geo::{
    dashboard::{Dashboard, dashboard},
    filter::{FilterArgs, period},
    time::{HOUR, Time},
};
use geomcp_toolkit::{Context, Output, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Geo,
    advice::{Outcome, notes},
    error::{Result, handler},
};

const DEFAULT_HOURS: i64 = 24;

pub fn tool(geo: &Geo) -> Tool {
    let description = "An exact overview of a recent window: total, critical and warning events, \
        active regions and the latest event's time; the same for the window before; and the leading \
        regions and event types. For other periods or filters use aggregate.";
    Tool::quick("dashboard_stats", description, handler(geo, stats)).title("Dashboard totals")
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// The window's length; 24 by default.
    #[schemars(range(min = 1, max = 720))]
    window_hours: Option<i64>,
    /// The window's end, in ISO 8601 or like now-7d; now by default. A bare date ends with that day.
    to: Option<String>,
    /// A country as ISO code or English name, or a comma list.
    region: Option<String>,
    /// A feed name from describe_data, or a comma list.
    source: Option<String>,
}

#[derive(Serialize)]
struct Stats {
    window_hours: i64,
    #[serde(flatten)]
    dashboard: Dashboard,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

async fn stats(geo: Geo, cx: Context, arguments: Arguments) -> Result<Output> {
    let Arguments { window_hours, to, region, source } = arguments;
    let window_hours = window_hours.unwrap_or(DEFAULT_HOURS);
    let to = to.filter(|to| !to.trim().is_empty()).or_else(|| Some("now".into()));
    let mut filter =
        FilterArgs { to: to.clone(), region, source, ..FilterArgs::default() }.parse(Time::now())?;
    // Both ends are inclusive, as in the filter; a window that ends with a day starts at midnight.
    let is_instant = period("to", to.unwrap_or_default().trim(), Time::now())?.length() == 1;
    let end = if is_instant { filter.span.last() } else { filter.span.end };
    filter.span.start = end.plus(-window_hours * HOUR);

    let db = geo.db(&cx);
    let dashboard = dashboard(&db, &filter).await?;
    let outcome = Outcome { is_empty: dashboard.current.total_events == 0, is_spatial: false };
    Ok(Output::json(&Stats {
        window_hours,
        dashboard,
        notes: notes(&db, &filter, outcome).await?,
    })?)
}
