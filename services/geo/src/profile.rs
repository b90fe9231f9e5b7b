//! The ranges and common values of payload fields, which only reading events can tell.

use std::collections::HashMap;

use geomcp_db::{Planning, TenantDb};
use serde::Serialize;
use serde_json::Value;
use sqlx::FromRow;

use crate::{Result, field::Field, sql::Binds};

const SHOWN_CHARACTERS: usize = 80;

#[derive(Serialize, FromRow)]
pub struct Profile {
    #[serde(skip)]
    field: String,
    /// Of its numbers if it has any, and else of its strings.
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<Value>,
    distinct_values: i64,
    /// `[{key, value}]`, of the values that occur more than once.
    #[serde(skip_serializing_if = "Option::is_none")]
    common_values: Option<Value>,
}

pub struct Survey<'a> {
    pub source: &'a str,
    pub fields: &'a [Field],
    /// How many of the newest events to read.
    pub events: i64,
    pub common_values: i64,
}

impl Survey<'_> {
    /// The profiles by field name. A field with no value in these events has none.
    pub async fn run(&self, db: &TenantDb) -> Result<HashMap<String, Profile>> {
        let mut binds = Binds::default();
        let names = binds.add(self.fields.iter().map(Field::name).collect::<Vec<_>>());
        let members = match self.fields {
            [only] => format!("(VALUES (({names})[1], {}))", only.sql(&mut binds).json),
            _ => "json_each(payload)".into(),
        };
        let text = format!(
            "WITH counted AS (
                SELECT field COLLATE \"C\", json_typeof(value) AS type,
                       (value #>> '{{}}') COLLATE \"C\" AS text, count(*) AS events
                FROM (SELECT payload FROM geo_events WHERE source = {source}
                      ORDER BY occurred_at DESC LIMIT {events}) AS newest,
                     LATERAL {members} AS member (field, value)
                WHERE field = ANY({names}) AND json_typeof(value) <> 'null' GROUP BY 1, 2, 3
            ), ranked AS (
                SELECT field, events, row_number() OVER (PARTITION BY field ORDER BY events DESC, text) AS rank,
                       CASE WHEN type = 'number' AND length(text) < 40 AND text !~ '[eE].?...'
                            THEN text::numeric END AS number,
                       CASE type WHEN 'string' THEN left(text, {SHOWN_CHARACTERS}) END AS string,
                       CASE type WHEN 'boolean' THEN text = 'true' END AS truth
                FROM counted
            )
            SELECT field, coalesce(to_jsonb(min(number)), to_jsonb(min(string))) AS min,
                   coalesce(to_jsonb(max(number)), to_jsonb(max(string))) AS max,
                   count(*) AS distinct_values,
                   json_agg(json_build_object(
                       'key', coalesce(to_json(number), to_json(string), to_json(truth)), 'value', events
                   ) ORDER BY rank) FILTER (
                       WHERE rank <= {common} AND events > 1 AND num_nonnulls(number, string, truth) > 0
                   ) AS common_values
            FROM ranked GROUP BY field",
            source = binds.add(self.source),
            events = binds.add(self.events),
            common = binds.add(self.common_values),
        );
        let profiles: Vec<Profile> = binds.into_statement(Planning::EachTime, text).all(db).await?;
        Ok(profiles.into_iter().map(|profile| (profile.field.clone(), profile)).collect())
    }
}
