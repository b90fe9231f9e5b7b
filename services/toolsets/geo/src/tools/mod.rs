mod aggregate;
mod dashboard;
mod describe;
pub mod export;
mod fetch;
mod prompts;
mod search;
mod watch;

use geomcp_toolkit::Tool;

use crate::Geo;

pub fn all(geo: &Geo) -> [Tool; 8] {
    [
        search::tool(geo),
        fetch::tool(geo),
        prompts::tool(geo),
        dashboard::tool(geo),
        aggregate::tool(geo),
        describe::tool(geo),
        export::tool(geo),
        watch::tool(geo),
    ]
}
