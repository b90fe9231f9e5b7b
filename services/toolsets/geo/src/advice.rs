//! Notes that keep a correct result from being misread.

use geomcp_db::TenantDb;
use geomcp_geo::{
    catalog::{self, Label, Source},
    filter::Filter,
};
use geomcp_toolkit::did_you_mean;

use crate::error::Result;

const MAX_LISTED: usize = 20;

pub struct Outcome {
    pub is_empty: bool,
    /// Whether events with no location were left out.
    pub is_spatial: bool,
}

pub async fn notes(db: &TenantDb, filter: &Filter, outcome: Outcome) -> Result<Vec<String>> {
    // One wrong name in a list leaves a result that looks fine.
    let checks = |names: &[String]| names.len() > 1 || (outcome.is_empty && !names.is_empty());
    let mut notes = Vec::new();
    if outcome.is_empty || outcome.is_spatial || checks(&filter.sources) {
        let mut sources = catalog::sources(db).await?;
        let names: Vec<_> = sources.iter().map(|source| source.source.as_str()).collect();
        notes.extend(unknown_names("source", &filter.sources, &names));
        let has_events = !sources.is_empty();
        sources
            .retain(|source| filter.sources.is_empty() || filter.sources.contains(&source.source));
        if !has_events {
            return Ok(vec![
                "No events have been loaded yet; `geomcp import` loads a feed.".into(),
            ]);
        }
        if outcome.is_empty && !sources.is_empty() {
            notes.push(format!(
                "No events match. The data covers: {}.",
                listed(sources.iter().map(coverage))
            ));
        }
        let unlocated: Vec<_> = sources.iter().filter_map(unlocated).collect();
        if outcome.is_spatial && !unlocated.is_empty() {
            notes.push(format!(
                "Events with no location cannot match a place: {}.",
                listed(unlocated)
            ));
        }
    }
    if checks(&filter.event_types) {
        let types = catalog::labels(db, Label::EventType, &filter.sources).await?;
        let names: Vec<_> = types.iter().map(|(name, _)| name.as_str()).collect();
        notes.extend(unknown_names("event_type", &filter.event_types, &names));
    }
    if outcome.is_empty && filter.query.is_some() {
        notes.push("`query` needs every word to occur whole; try fewer words.".into());
    }
    if outcome.is_empty && !filter.fields().is_empty() {
        notes.push("In `where`, = minds case and `contains` does not; describe_data shows a field's values.".into());
    }
    Ok(notes)
}

fn coverage(source: &Source) -> String {
    match source.first_event_at.zip(source.last_event_at) {
        Some((first, last)) => format!("{} from {first} to {last}", source.source),
        None => source.source.clone(),
    }
}

fn unlocated(
    Source { source, events, events_without_location: without, .. }: &Source,
) -> Option<String> {
    (*without > 0).then(|| format!("{without} of {events} in {source}"))
}

/// Says which of the names asked for no event has.
pub fn unknown_names(argument: &str, asked: &[String], known: &[&str]) -> Vec<String> {
    // A list is also tried whole, in case its comma is part of one name.
    if known.is_empty()
        || asked.iter().any(|name| name.contains(',') && known.contains(&name.as_str()))
    {
        return Vec::new();
    }
    let unknown =
        asked.iter().filter(|name| !name.contains(',') && !known.contains(&name.as_str()));
    let note = |name: &String| match did_you_mean(name, known.iter().copied()) {
        Some(meant) => format!("No event has {argument} `{name:.64}`; did you mean `{meant}`?"),
        None => format!("No event has {argument} `{name:.64}`; there are {}.", listed(known)),
    };
    unknown.take(3).map(note).collect()
}

/// The first few items, with commas.
pub fn listed(items: impl IntoIterator<Item: ToString>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> =
        items.by_ref().take(MAX_LISTED).map(|item| format!("{:.130}", item.to_string())).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
