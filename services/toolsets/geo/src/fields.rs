//! Checks the payload fields that a call names. A misspelt one would match nothing, and the zero
//! would pass for an answer.

use geomcp_db::TenantDb;
use geomcp_geo::{
    aggregate::Dimension,
    catalog::{self, FieldUse},
    field::Field,
    filter::Filter,
};
use geomcp_toolkit::{Context, did_you_mean};

use crate::{
    advice::listed,
    error::{Result, invalid},
    render::Column,
};

/// Reading more payloads than this may outlast the quick lane.
const QUICK_SCAN_EVENTS: i64 = 100_000;

/// The payload fields of the sources that a filter reads.
pub struct Fields {
    known: Vec<FieldUse>,
    scope: String,
}

impl Fields {
    /// Checks the filter's fields and `others`, each with whether it must hold numbers.
    pub async fn check(db: &TenantDb, filter: &Filter, others: &[(&Field, bool)]) -> Result<Self> {
        let named = [&filter.fields(), others].concat();
        if named.is_empty() {
            return Ok(Self { known: Vec::new(), scope: String::new() });
        }
        let names =
            named.iter().flat_map(|(field, _)| field.parent().into_iter().chain([field.name()]));
        let known = catalog::fields(db, &filter.sources, &names.collect::<Vec<_>>()).await?;
        let mut fields = Self { known, scope: String::new() };
        if named
            .iter()
            .all(|(field, needs_numbers)| fields.complaint(field, *needs_numbers).is_none())
        {
            return Ok(fields);
        }
        let sources = catalog::sources(db).await?;
        let names = sources.iter().map(|source| source.source.as_str());
        let read: Vec<_> = names
            .filter(|name| filter.sources.is_empty() || filter.sources.iter().any(|s| s == name))
            .collect();
        // With no events to read, the empty result explains itself.
        if read.is_empty() {
            return Ok(fields);
        }
        fields.scope = listed(read);
        let mut complaints =
            named.iter().filter_map(|(field, numbers)| fields.complaint(field, *numbers));
        invalid(complaints.next().unwrap_or_default())
    }

    /// Whether to sort it as numbers. The types of nested fields are not on record.
    pub fn is_numeric(&self, field: &Field) -> bool {
        self.find(field.name()).is_none_or(|known| holds(known, "number"))
    }

    fn find(&self, name: &str) -> Option<&FieldUse> {
        self.known.iter().find(|known| known.field == name)
    }

    fn complaint(&self, field: &Field, needs_numbers: bool) -> Option<String> {
        let (name, scope) = (field.name(), &self.scope);
        if let Some(known) = self.find(name) {
            let lacks_numbers = needs_numbers && !known.types.is_empty() && !holds(known, "number");
            return lacks_numbers.then(|| {
                format!(
                    "field `{name}` in {scope} holds {} values, not numbers",
                    known.types.join(" and ")
                )
            });
        }
        let parent = field.parent().and_then(|parent| self.find(parent));
        if parent.is_some_and(|parent| holds(parent, "object") || holds(parent, "array")) {
            return None;
        }
        let known = || self.known.iter().map(|known| known.field.as_str());
        let advice = match did_you_mean(name, known()) {
            _ if Column::named(name).is_some() => {
                "that is a column of the event; filter on it with the other arguments".into()
            }
            Some(meant) => format!("did you mean `{meant}`?"),
            None => match did_you_mean(name, Dimension::NAMES) {
                Some(meant) => format!("did you mean `{meant}`, which is not a payload field?"),
                None if self.known.is_empty() => "its events have no payload".into(),
                None => format!("the fields are {}", listed(known())),
            },
        };
        Some(format!("no field `{name}` in {scope}; {advice}"))
    }
}

fn holds(field: &FieldUse, json_type: &str) -> bool {
    field.types.iter().any(|held| held == json_type)
}

/// Moves a call that reads every event of its sources to the durable lane, if they are many.
pub async fn before_scan(cx: &Context, db: &TenantDb, filter: &Filter) -> Result<()> {
    if catalog::size(db, &filter.sources).await? > QUICK_SCAN_EVENTS {
        cx.require_durable_lane()?;
    }
    Ok(())
}
