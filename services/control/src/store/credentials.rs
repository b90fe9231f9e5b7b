use geomcp_wire::{
    Time,
    control::{ListKeyPrefixesResponse, ResolveResponse, resolve_request::Subject},
};
use sqlx::query_scalar;

use super::bound;
use crate::{Control, Error, Result};

impl Control {
    pub(crate) async fn resolve(&self, subject: Subject) -> Result<ResolveResponse> {
        let (digest, tenant) = match subject {
            Subject::KeyDigest(digest) => (Some(digest.to_vec()), None),
            Subject::Tenant(name) => (None, Some(name)),
        };
        let query = query_scalar(
            "WITH key AS (SELECT * FROM api_keys WHERE digest = $1)
             SELECT jsonb_build_object('tenant', t, 'key', (SELECT key FROM key), 'as_of', now(),
                                       'calls_this_month', calls_this_month(t.name))
             FROM tenants t WHERE name = coalesce($2, (SELECT tenant FROM key)) AND NOT deleting",
        );
        let found = self.rows(query.bind(digest).bind(tenant)).await?.pop();
        found.ok_or_else(|| Error::NotFound("no such key or tenant".into()))
    }

    /// Looks a minute further back, since a key's time is that of its transaction's start.
    pub(crate) async fn key_prefixes(
        &self,
        since: Option<Time>,
    ) -> Result<ListKeyPrefixesResponse> {
        let query = query_scalar(
            "SELECT json_build_object('as_of', now(), 'prefixes', ARRAY(
                SELECT ('x' || encode(substr(digest, 1, 8), 'hex'))::bit(64)::bigint FROM api_keys
                WHERE created_at > coalesce($1 - interval '1 minute', '-infinity')))",
        );
        Ok(self.rows(query.bind(bound(since))).await?.pop().unwrap_or_default())
    }
}
