//! The only way to the database: as the tenant whose credential a request carries.

use std::sync::Arc;

use axum::http::HeaderMap;
use geomcp_auth::{Principal, Scope};
use geomcp_db::TenantDb;
use geomcp_gate::{Denial, Entry, Gate};

use crate::{Error, Ingest};

#[derive(Clone)]
pub struct Caller {
    pub db: TenantDb,
    pub principal: Arc<Principal>,
    gate: Gate,
}

impl Caller {
    pub async fn admit(ingest: &Ingest, headers: &HeaderMap) -> Result<Self, Error> {
        let principal = ingest.gate.admit(headers, Scope::Ingest).await?;
        Ok(Self {
            db: ingest.db.tenant(&principal.tenant.name),
            principal,
            gate: ingest.gate.clone(),
        })
    }

    pub fn entry(&self, action: &str, target: &str) -> Entry {
        let mut entry = self.gate.entry(&self.principal, action);
        entry.about(target);
        entry
    }

    /// Does `work`, unless the key or tenant is refused meanwhile. A failure ends `entry`.
    pub async fn attempt<T>(
        &self,
        entry: &mut Entry,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let result = tokio::select! {
            result = work => result,
            refusal = self.gate.auth.refusal_of(&self.principal.subject) => {
                Err(Denial::from(refusal).into())
            }
        };
        result.inspect_err(|error| entry.end_with_status(error.statuses().0))
    }

    /// Like `attempt`, for work that is a whole request.
    pub async fn perform<T>(
        &self,
        mut entry: Entry,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.attempt(&mut entry, work).await.inspect(|_| entry.end("ok"))
    }
}
