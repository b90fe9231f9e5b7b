use geomcp_geo::{
    cursor::Cursors,
    field::Field,
    filter::{Circle, Filter, FilterArgs},
    search::{Order, Position, Search},
    time::Time,
};
use geomcp_toolkit::{Context, MAX_RESULT_BYTES, Output, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Geo,
    advice::{Outcome, notes},
    error::{Result, handler, invalid},
    fields::{Fields, before_scan},
    render::{Column, JsonPage, Shape},
};

const DEFAULT_LIMIT: usize = 50;

pub fn tool(geo: &Geo) -> Tool {
    let description = "List geographic events (earthquakes, fires, alerts and so on), newest first. \
        Every filter is optional and all that are given must hold; with none, all time is searched. \
        Returns one page, {results, next_cursor, notes}: if next_cursor is there, more events \
        match. To count or summarise events use aggregate instead.";
    Tool::quick("search", description, handler(geo, search)).title("Search events")
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten)]
    filter: FilterArgs,
    /// newest (the default), oldest, severity (worst first), distance (nearest to `near` first), or
    /// a payload field, largest first: `mag`, or `depth asc` for smallest first.
    sort: Option<String>,
    /// A comma list of the columns and payload fields to return, such as `title,occurred_at,mag`,
    /// so that more events fit a page. The id always comes.
    fields: Option<String>,
    /// The most events to return; 50 by default. A page also ends at the result size limit.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    /// The next_cursor of the page before. Keep the filter and sort the same.
    cursor: Option<String>,
}

async fn search(geo: Geo, cx: Context, mut arguments: Arguments) -> Result<Output> {
    let db = geo.db(&cx);
    let sort = arguments.sort.as_deref().map_or("newest", str::trim);
    if sort.eq_ignore_ascii_case("distance") && arguments.filter.near.is_some() {
        arguments.filter.radius_km.get_or_insert(Circle::EVERYWHERE_KM);
    }
    // A cursor keeps the first page's `now`, so that a relative window does not slide.
    let cursors = Cursors::new(cx.tenant(), &("search", &arguments.filter, sort));
    let resumed: Option<(i64, Position)> =
        arguments.cursor.map(|c| cursors.open(&c)).transpose()?;
    let now = resumed.as_ref().map_or_else(Time::now, |(now, _)| Time::from_micros(*now));
    let filter = arguments.filter.parse(now)?;

    let mut order = parse_order(sort, &filter)?;
    let mut shape = arguments.fields.as_deref().map(Shape::select).transpose()?.unwrap_or_default();
    shape.centre = filter.centre();
    let sorted_field = if let Order::Field { field, .. } = &order { Some(field) } else { None };
    if sorted_field.is_some() || !filter.fields().is_empty() {
        before_scan(&cx, &db, &filter).await?;
    }
    let named: Vec<_> =
        shape.fields().iter().chain(sorted_field).map(|field| (field, false)).collect();
    let fields = Fields::check(&db, &filter, &named).await?;
    if let Order::Field { field, is_numeric, .. } = &mut order {
        *is_numeric = fields.is_numeric(field);
    }

    let is_first_page = resumed.is_none();
    let outcome = |is_empty| Outcome { is_empty, is_spatial: filter.is_spatial() };
    let mut advice =
        if is_first_page { notes(&db, &filter, outcome(false)).await? } else { Vec::new() };
    let mut page = JsonPage::new(shape, cx.result_bytes().min(MAX_RESULT_BYTES));
    page.reserve(&advice);
    let limit = arguments.limit.unwrap_or(DEFAULT_LIMIT);
    let limit = if arguments.fields.is_some() { limit } else { limit.min(page.capacity()) };
    page.expect(limit);
    let after = resumed.as_ref().map(|(_, position)| position);
    let found = Search { filter: &filter, order: &order, after, limit }.run(&db, &mut page).await?;
    if found.events == 0 && is_first_page {
        advice = notes(&db, &filter, outcome(true)).await?;
    }
    let next_cursor = found.next.map(|position| cursors.seal(&(now.micros(), position)));
    Ok(page.finish().with_some("next_cursor", next_cursor)?.with_notes(&advice)?.into_output())
}

fn parse_order(sort: &str, filter: &Filter) -> Result<Order> {
    let (name, is_ascending) = match sort.rsplit_once([' ', ':']) {
        Some((name, word)) if word.eq_ignore_ascii_case("asc") => (name.trim(), Some(true)),
        Some((name, word)) if word.eq_ignore_ascii_case("desc") => (name.trim(), Some(false)),
        _ => sort.strip_prefix('-').map_or((sort, None), |name| (name, Some(false))),
    };
    Ok(match (name.to_ascii_lowercase().as_str(), is_ascending) {
        ("newest", None) | ("occurred_at", None | Some(false)) => Order::Newest,
        ("oldest", None) | ("occurred_at", Some(true)) => Order::Oldest,
        ("severity", None | Some(false)) => Order::Severity,
        ("distance", None | Some(true)) => match filter.centre() {
            Some(centre) => Order::Distance(centre),
            None => return invalid("sorting by distance needs `near`, as \"lat,lon\""),
        },
        (word, _)
            if ["newest", "oldest", "distance"].contains(&word)
                || Column::named(name).is_some() =>
        {
            return invalid(format!(
                "`sort` cannot be `{sort:.64}`; use newest, oldest, severity, distance or a payload field"
            ));
        }
        _ => Order::Field {
            field: Field::parse(name)?,
            is_numeric: true,
            is_ascending: is_ascending == Some(true),
        },
    })
}
