//! What the triggers announce as transactions commit.

use geomcp_db::Db;
use serde::Deserialize;
use sqlx::postgres::PgListener;

use crate::Result;

const CHANNEL: &str = "geomcp_geo";

#[derive(Deserialize)]
pub struct Notice {
    pub tenant: String,
    pub transaction: String,
    /// The regions whose events changed, or `None` if prompt templates did.
    pub regions: Option<Vec<String>>,
}

/// A connection of its own that hears every tenant's notices.
pub struct Notices(PgListener);

impl Notices {
    pub async fn listen(db: &Db) -> Result<Self> {
        Ok(Self(db.listen(CHANNEL).await?))
    }

    pub async fn next(&mut self) -> Result<Notice> {
        loop {
            // Any database user may notify any channel, so other texts are passed over.
            if let Ok(notice) = serde_json::from_str(self.0.recv().await?.payload()) {
                return Ok(notice);
            }
        }
    }
}
