//! `geo://events/{id}`, `geo://regions/{code}`, and the view of the tools' results.

use geomcp_geo::{
    dashboard::dashboard,
    filter::FilterArgs,
    region::Region,
    row::Event,
    search::{Order, Search},
    time::Time,
};
use geomcp_toolkit::{Context, Error, Resource, ResourceContents, ResourceRequest};

use crate::{
    Geo,
    error::{Result, handler},
    render::{self, JsonPage, Shape},
};

pub const VIEW: &str = "ui://geomcp/events.html";
const LATEST_EVENTS: usize = 20;

pub fn all(geo: &Geo) -> [Resource; 3] {
    let about_region = "A country's latest events and its totals for the last 24 hours, by ISO \
                        3166 alpha-2 code in capitals. Subscribe to hear when its events change.";
    [
        Resource::new(
            "geo://events/{id}",
            "event",
            "One event, as fetch returns it.",
            handler(geo, event),
        ),
        Resource::new("geo://regions/{code}", "region", about_region, handler(geo, region))
            .suggest(region_codes()),
        Resource::view(VIEW, "view", "Results as a map and charts.", geomcp_console::APP),
    ]
}

pub fn region_uri(code: &str) -> String {
    format!("geo://regions/{code}")
}

pub fn region_codes() -> impl Iterator<Item = &'static str> {
    Region::all().map(Region::code)
}

async fn event(geo: Geo, cx: Context, request: ResourceRequest) -> Result<ResourceContents> {
    match geo.lookups.find(&geo.db(&cx), &request.variable).await {
        Ok(Some(row)) => Ok(request.text(render::document(&Event::read(&row)?)?)),
        Ok(None) | Err(geomcp_geo::Error::Invalid(_)) => {
            Err(Error::NotFound(format!("no event at {:.200}", request.uri)).into())
        }
        Err(error) => Err(error.into()),
    }
}

async fn region(geo: Geo, cx: Context, request: ResourceRequest) -> Result<ResourceContents> {
    let Some(region) = Region::parse(&request.variable) else {
        let message =
            format!("no country at {:.200}; write it like {}", request.uri, region_uri("JP"));
        return Err(Error::NotFound(message).into());
    };
    let (db, now) = (geo.db(&cx), Time::now());
    let ever = FilterArgs { region: Some(region.code().into()), ..FilterArgs::default() };
    let today = FilterArgs { from: Some("now-24h".into()), to: Some("now".into()), ..ever.clone() };
    let mut page = JsonPage::new(Shape::default(), cx.result_bytes());
    let latest = Search {
        filter: &ever.parse(now)?,
        order: &Order::Newest,
        after: None,
        limit: LATEST_EVENTS,
    };
    latest.run(&db, &mut page).await?;
    let totals = dashboard(&db, &today.parse(now)?).await?.current;
    Ok(request
        .text(page.finish().with("region", region)?.with("last_24_hours", totals)?.into_text()))
}
