use geomcp_db::TenantDb;
use geomcp_geo::{
    catalog::{self, FieldUse, Label, Source},
    field::Field,
    filter::FilterArgs,
    profile::{Profile, Survey},
    time::Time,
};
use geomcp_toolkit::{Context, Output, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Geo,
    advice::{Outcome, notes, unknown_names},
    error::{Result, handler, invalid},
    fields::Fields,
    render::fitting,
};

/// How many payload values one call reads for ranges and common values.
const VALUE_BUDGET: i64 = 600_000;
const QUICK_VALUES: i64 = 100_000;
/// Further sources are listed without their labels and fields.
const DETAILED_SOURCES: usize = 12;
const MAX_FIELDS: usize = 200;

pub fn tool(geo: &Geo) -> Tool {
    let description = "Call this first. Lists the loaded sources with their event counts, the \
        period each covers, the last import, their event types and regions, and their payload \
        fields with type, range and common values: the names that the other tools need.";
    Tool::quick("describe_data", description, handler(geo, describe)).title("Describe the data")
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// Only this source, in more detail.
    source: Option<String>,
    /// Only this payload field, with more of its values.
    field: Option<String>,
}

#[derive(Serialize)]
struct SourceDetail {
    #[serde(flatten)]
    source: Source,
    #[serde(flatten)]
    content: Option<Content>,
}

#[derive(Serialize)]
struct Content {
    event_types: Vec<Value>,
    regions: Vec<Value>,
    fields: Vec<FieldDetail>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize)]
struct FieldDetail {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    r#type: Option<String>,
    /// The events in which it is not null.
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<i64>,
    #[serde(flatten)]
    profile: Option<Profile>,
}

/// What one source may take up.
struct Share {
    values: i64,
    bytes: usize,
    labels: usize,
}

async fn describe(geo: Geo, cx: Context, arguments: Arguments) -> Result<Output> {
    let db = geo.db(&cx);
    let filter =
        FilterArgs { source: arguments.source, ..FilterArgs::default() }.parse(Time::now())?;
    let field = arguments.field.as_deref().map(|name| Field::parse(name.trim())).transpose()?;
    let mut sources = catalog::sources(&db).await?;
    let names: Vec<_> = sources.iter().map(|source| source.source.as_str()).collect();
    if let Some(complaint) = unknown_names("source", &filter.sources, &names).pop() {
        return invalid(complaint);
    }
    sources.retain(|source| filter.sources.is_empty() || filter.sources.contains(&source.source));
    Fields::check(&db, &filter, field.as_ref().map(|field| (field, false)).as_slice()).await?;
    let total_events: i64 = sources.iter().map(|source| source.events).sum();
    if total_events * if field.is_some() { 1 } else { 20 } > QUICK_VALUES {
        cx.require_durable_lane()?;
    }

    let detailed = sources.len().clamp(1, DETAILED_SOURCES);
    let share = Share {
        values: VALUE_BUDGET / detailed as i64,
        bytes: cx.result_bytes() * 9 / 10 / detailed,
        labels: if detailed == 1 { 50 } else { 10 },
    };
    let mut notes =
        notes(&db, &filter, Outcome { is_empty: sources.is_empty(), is_spatial: false }).await?;
    let mut details = Vec::new();
    for source in sources {
        let content = if details.len() < detailed {
            Some(content(&db, &source, field.as_ref(), &share).await?)
        } else {
            None
        };
        details.push(SourceDetail { source, content });
    }
    let shown = fitting(&details, cx.result_bytes());
    if details.len() > detailed.min(shown) {
        notes.push(format!(
            "Showing {shown} of {} sources, the largest in detail; pass `source` for another.",
            details.len()
        ));
    }
    let mut result = json!({ "total_events": total_events, "sources": details[..shown] });
    if !notes.is_empty() {
        result["notes"] = json!(notes);
    }
    Ok(Output::json(&result)?)
}

async fn content(
    db: &TenantDb,
    source: &Source,
    only: Option<&Field>,
    share: &Share,
) -> Result<Content> {
    let scope = std::slice::from_ref(&source.source);
    let mut notes = Vec::new();
    let mut leaders = |what: &str, labels: Vec<(String, i64)>| {
        if labels.len() > share.labels {
            notes.push(format!(
                "Showing {} of {} {what}; aggregate lists them all.",
                share.labels,
                labels.len()
            ));
        }
        labels
            .iter()
            .take(share.labels)
            .map(|(key, value)| json!({ "key": key, "value": value }))
            .collect()
    };
    let event_types = leaders("event types", catalog::labels(db, Label::EventType, scope).await?);
    let regions = leaders("regions", catalog::labels(db, Label::Region, scope).await?);

    let uses = catalog::fields(db, scope, only.map(Field::name).as_slice()).await?;
    let wanted: Vec<Field> = match only {
        Some(field) => vec![field.clone()],
        None => uses
            .iter()
            .take(MAX_FIELDS)
            .filter_map(|u| Field::parse(&format!("payload.{}", u.field)).ok())
            .collect(),
    };
    let events = share.values / wanted.len().max(2) as i64;
    let common_values = if only.is_some() { 50 } else { 3 };
    let mut profiles =
        Survey { source: &source.source, fields: &wanted, events, common_values }.run(db).await?;
    if events < source.events && !wanted.is_empty() {
        notes.push(format!(
            "Ranges and values are from the newest {events} events; aggregate gives exact ones."
        ));
    }
    let detail = |field: &Field| {
        let known = uses.iter().find(|known| known.field == field.name());
        let profile = profiles.remove(field.name());
        (known.is_some() || profile.is_some()).then(|| FieldDetail {
            name: field.name().into(),
            r#type: known.map(type_name),
            events: known.map(|known| known.events),
            profile,
        })
    };
    let mut content = Content { event_types, regions, fields: Vec::new(), notes };
    let room = share.bytes.saturating_sub(serde_json::to_vec(&content)?.len());
    content.fields = wanted.iter().filter_map(detail).collect();
    // Names matter most, so values go first, from the rarest field up.
    let mut trimmed = content.fields.len();
    while trimmed > 1 && fitting(&content.fields, room) < content.fields.len() {
        trimmed -= 1;
        content.fields[trimmed].profile = None;
    }
    let is_cut = trimmed < content.fields.len() || (only.is_none() && uses.len() > MAX_FIELDS);
    content.fields.truncate(fitting(&content.fields, room));
    if is_cut {
        content.notes.push(format!(
            "Not all of the {} fields fit in full; pass `source` or `field` for more.",
            uses.len()
        ));
    }
    Ok(content)
}

fn type_name(field: &FieldUse) -> String {
    if field.types.is_empty() { "null".into() } else { field.types.join(" or ") }
}
