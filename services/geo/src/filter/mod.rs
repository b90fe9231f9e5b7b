//! The one filter that every tool, and deletion, takes.

mod condition;
mod grammar;
mod moment;
mod predicate;
mod space;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::condition::Condition;
pub(crate) use self::space::{Grid, distance_sql};
pub use self::{
    moment::period,
    space::{BoundingBox, Circle},
};
use crate::{
    Result,
    error::refuse,
    event::{Point, Severity},
    field::Field,
    region::Region,
    time::{Span, Time},
};

const MAX_QUERY_BYTES: usize = 250;
const MAX_ARGUMENT_BYTES: usize = 2000;

/// The filter as a caller writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FilterArgs {
    /// Whole words that must all occur in the title or the payload's text, such as a place name.
    /// Case and accents do not matter. Not a question: put times, countries and numbers in the
    /// other arguments.
    pub query: Option<String>,
    /// A feed name from describe_data, or a comma list.
    pub source: Option<String>,
    /// A country as ISO code or English name, or a comma list. Events at sea have no region:
    /// use near or bbox to include them.
    pub region: Option<String>,
    /// An event type exactly as describe_data spells it, or a comma list.
    pub event_type: Option<String>,
    /// This severity or worse.
    pub min_severity: Option<Severity>,
    /// Earliest time, inclusive: ISO 8601 (UTC unless it has an offset) or relative, like now-7d.
    pub from: Option<String>,
    /// Latest time, inclusive. A bare date covers that whole UTC day.
    pub to: Option<String>,
    /// Only events in force at this time, such as `now`: begun, with an ends_at not yet past.
    pub active_at: Option<String>,
    /// A point, "lat,lon". Needs radius_km.
    pub near: Option<String>,
    /// Great-circle distance from `near`.
    pub radius_km: Option<f64>,
    /// "west,south,east,north" in degrees. West greater than east crosses the antimeridian.
    pub bbox: Option<String>,
    /// Conditions on payload fields, like `mag>=4.5 and (depth<70 or status="reviewed")`. Has
    /// = != < <= > >=, in (a, b), contains, is null, is not null, and, or, not.
    pub r#where: Option<String>,
}

/// A checked filter. Empty lists and `None` let everything through.
#[derive(Clone, Debug)]
pub struct Filter {
    pub query: Option<String>,
    pub sources: Vec<String>,
    pub regions: Vec<Region>,
    pub event_types: Vec<String>,
    pub min_severity: Severity,
    pub span: Span,
    pub active_at: Option<Span>,
    pub circle: Option<Circle>,
    pub bbox: Option<BoundingBox>,
    condition: Option<Condition>,
}

impl FilterArgs {
    /// Checks the arguments. Relative times count from `now`.
    pub fn parse(&self, now: Time) -> Result<Filter> {
        let query = given("query", &self.query)?;
        if query.is_some_and(|query| query.len() > MAX_QUERY_BYTES) {
            refuse!("`query` is longer than {MAX_QUERY_BYTES} bytes; give a few distinctive words");
        }
        if query.is_some_and(|query| !query.contains(char::is_alphanumeric)) {
            refuse!("`query` has no words; leave it out to match every event");
        }
        let time = |name, text| given(name, text)?.map(|text| period(name, text, now)).transpose();
        let span = Span {
            start: time("from", &self.from)?.map_or(Time::MIN, |period| period.start),
            end: time("to", &self.to)?.map_or(Time::MAX, |period| period.end),
        };
        if span.is_empty() {
            refuse!("`from` ({}) is later than `to` ({})", span.start, span.last());
        }
        let circle = match (given("near", &self.near)?, self.radius_km) {
            (Some(near), Some(radius_km)) => Some(Circle::parse(near, radius_km)?),
            (Some(_), None) => refuse!("`near` needs `radius_km`, such as 100"),
            (None, Some(_)) => refuse!("`radius_km` needs `near`, as \"lat,lon\""),
            (None, None) => None,
        };
        Ok(Filter {
            query: query.map(Into::into),
            sources: names("source", &self.source)?,
            regions: given("region", &self.region)?.map(regions).transpose()?.unwrap_or_default(),
            event_types: names("event_type", &self.event_type)?,
            min_severity: self.min_severity.unwrap_or_default(),
            span,
            active_at: time("active_at", &self.active_at)?,
            circle,
            bbox: given("bbox", &self.bbox)?.map(BoundingBox::parse).transpose()?,
            condition: given("where", &self.r#where)?.map(grammar::parse).transpose()?,
        })
    }
}

impl Filter {
    /// The payload fields that `where` names, each with whether it must hold numbers.
    pub fn fields(&self) -> Vec<(&Field, bool)> {
        self.condition.iter().flat_map(Condition::fields).collect()
    }

    pub fn is_spatial(&self) -> bool {
        self.circle.is_some() || self.bbox.is_some()
    }

    pub fn centre(&self) -> Option<Point> {
        self.circle.map(|circle| circle.centre)
    }

    /// Whether rollups can count its matches.
    pub fn is_rolled_up(&self) -> bool {
        self.query.is_none()
            && self.active_at.is_none()
            && self.condition.is_none()
            && !self.is_spatial()
    }

    /// Whether it lets every event through.
    pub fn is_empty(&self) -> bool {
        self.is_by_region_and_time() && self.regions.is_empty() && self.span == Span::ALL
    }

    /// Whether one range of one index holds its matches, in order of time.
    pub(crate) fn is_by_region_and_time(&self) -> bool {
        self.is_rolled_up()
            && self.sources.is_empty()
            && self.regions.len() <= 1
            && self.event_types.is_empty()
            && self.min_severity == Severity::Info
    }
}

fn given<'a>(name: &str, text: &'a Option<String>) -> Result<Option<&'a str>> {
    let text = text.as_deref().unwrap_or_default().trim();
    if text.len() > MAX_ARGUMENT_BYTES {
        refuse!("`{name}` is longer than {MAX_ARGUMENT_BYTES} bytes");
    }
    if text.contains('\0') {
        refuse!("`{name}` holds a NUL character");
    }
    Ok(Some(text).filter(|text| !text.is_empty()))
}

fn names(name: &str, list: &Option<String>) -> Result<Vec<String>> {
    let Some(list) = given(name, list)? else { return Ok(Vec::new()) };
    let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
    // The comma may be part of one name.
    let mut names: Vec<String> = items.chain([list]).map(Into::into).collect();
    names.sort();
    names.dedup();
    Ok(names)
}

fn regions(list: &str) -> Result<Vec<Region>> {
    let mut regions = Vec::new();
    let mut items = list.split(',').map(str::trim).filter(|item| !item.is_empty()).peekable();
    while let Some(item) = items.next() {
        // Some names hold a comma, as "Korea, Republic of" does.
        let joined = items.peek().filter(|next| Region::parse(next).is_none());
        if let Some(region) = joined.and_then(|next| Region::parse(&format!("{next} {item}"))) {
            regions.push(region);
            items.next();
        } else if let Some(region) = Region::parse(item) {
            regions.push(region);
        } else {
            refuse!(
                "`region`: \"{item:.64}\" is not a country; give an ISO 3166 code such as JP. \
                 For a state, city or sea use near, bbox or query"
            );
        }
    }
    if regions.is_empty() {
        refuse!("`region` names no country");
    }
    regions.sort();
    regions.dedup();
    Ok(regions)
}
