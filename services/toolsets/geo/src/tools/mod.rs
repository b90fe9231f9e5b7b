mod aggregate;
mod dashboard;
mod describe;
pub mod export;
mod fetch;
mod prompts;
mod search;
mod watch;

use geomcp_toolkit::Tool;

use crate::{Geo, resources::VIEW};

pub fn all(geo: &Geo) -> [Tool; 8] {
    [
        search::tool(geo).view(VIEW),
        fetch::tool(geo),
        prompts::tool(geo),
        dashboard::tool(geo).view(VIEW),
        aggregate::tool(geo).view(VIEW),
        describe::tool(geo),
        export::tool(geo),
        watch::tool(geo),
    ]
}
