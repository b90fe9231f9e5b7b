//! What every role does with a tenant's request: checks its credential, scope and limits, and
//! records it for usage and the audit trail.

mod denial;
mod entry;
mod limits;
mod sessions;

use std::sync::Arc;

use axum::http::HeaderMap;
use futures::StreamExt;
use geomcp_auth::{Authenticator, Principal, Scope};
use geomcp_bus::Bus;

pub use denial::Denial;
pub use entry::Entry;
pub use limits::Purpose;

#[derive(Clone)]
pub struct Gate {
    pub auth: Arc<Authenticator>,
    bus: Bus,
}

impl Gate {
    pub async fn open(auth: Authenticator, bus: &Bus) -> geomcp_bus::Result<Self> {
        let gate = Self { auth: Arc::new(auth), bus: bus.clone() };
        let (mut changed, auth) = (bus.changed_names().await?, gate.auth.clone());
        tokio::spawn(async move {
            while let Some(name) = changed.next().await {
                auth.note_change(&name);
            }
        });
        Ok(gate)
    }

    /// The caller, if it has `scope`. The request is not yet counted, unless it is refused.
    pub async fn identify(
        &self,
        headers: &HeaderMap,
        scope: Scope,
    ) -> Result<Arc<Principal>, Denial> {
        let principal = self.auth.authenticate(headers).await?;
        if principal.scopes.contains(&scope) {
            return Ok(principal);
        }
        // Counted, so that refusals cannot flood the audit trail.
        self.count_requests(&principal, 1, Purpose::New)?;
        self.entry(&principal, "scope").about(scope.as_str()).end("forbidden");
        Err(Denial::Scope(scope))
    }

    /// Identifies the caller and counts one request.
    pub async fn admit(&self, headers: &HeaderMap, scope: Scope) -> Result<Arc<Principal>, Denial> {
        let principal = self.identify(headers, scope).await?;
        self.count_requests(&principal, 1, Purpose::New).map(|()| principal)
    }
}
