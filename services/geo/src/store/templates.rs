//! A tenant's own prompt templates.

use geomcp_db::{Error, Planning, TenantDb};

use crate::prompts::{MAX_TEMPLATES, Template};

pub const DEFAULT_CATEGORY: &str = "general";

impl Template {
    /// Repeats the table's constraints, whose own errors are not shown to clients.
    pub fn validate(&self) -> Result<(), String> {
        if !is_slug(&self.slug) {
            return Err(
                "a slug has up to 64 of a-z, 0-9, `_` and `-`, and starts with a letter or digit"
                    .into(),
            );
        }
        let texts = [
            ("category", &self.category, 64),
            ("title", &self.title, 256),
            ("template", &self.template, 8192),
        ];
        match texts.iter().find(|(_, text, max)| {
            text.trim().is_empty() || text.len() > *max || text.contains('\0')
        }) {
            Some((name, _, max)) => {
                Err(format!("the {name} needs 1 to {max} bytes of text, with no NUL"))
            }
            None => Ok(()),
        }
    }
}

pub fn is_slug(text: &str) -> bool {
    let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
    (1..=64).contains(&text.len()) && !text.starts_with(['_', '-']) && text.bytes().all(is_allowed)
}

/// Creates or replaces a template. False means that the tenant has no room for another.
pub async fn save(db: &TenantDb, template: &Template) -> Result<bool, Error> {
    let query = sqlx::query(
        "INSERT INTO prompt_templates (slug, category, title, template)
         SELECT $1, $2, $3, $4 WHERE (SELECT count(*) FROM prompt_templates WHERE slug <> $1) < $5
         ON CONFLICT (tenant, slug) DO UPDATE
         SET category = excluded.category, title = excluded.title, template = excluded.template",
    )
    .bind(&template.slug)
    .bind(&template.category)
    .bind(&template.title)
    .bind(&template.template)
    .bind(MAX_TEMPLATES as i64);
    db.run(Planning::Once, async |connection| {
        Ok(query.execute(connection).await?.rows_affected() > 0)
    })
    .await
}

/// False means that there was no such template.
pub async fn delete(db: &TenantDb, slug: &str) -> Result<bool, Error> {
    let query = sqlx::query("DELETE FROM prompt_templates WHERE slug = $1").bind(slug);
    db.run(Planning::Once, async |connection| {
        Ok(query.execute(connection).await?.rows_affected() > 0)
    })
    .await
}
