use std::{sync::Arc, time::Duration};

use axum::http::{HeaderMap, header::AUTHORIZATION};
use geomcp_wire::control::{
    ResolveKeyRequest, Tenant, credential_service_client::CredentialServiceClient,
};
use moka::future::Cache;
use tonic::{Code, transport::Channel};

use crate::KeyDigest;

const CACHED_KEYS: u64 = 100_000;
/// A key that was deleted keeps working for at most this long.
const CACHE_TIME: Duration = Duration::from_secs(30);

/// Who is calling.
pub struct Principal {
    pub id: String,
    pub key: KeyDigest,
    pub tenant: Tenant,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum AuthError {
    #[error("no API key: send the header `Authorization: Bearer <key>`")]
    Missing,
    #[error("the API key is not valid")]
    Invalid,
    #[error("the API key cannot be checked right now; try again shortly")]
    Unavailable,
}

#[derive(Clone)]
pub struct Authenticator {
    control: CredentialServiceClient<Channel>,
    principals: Cache<KeyDigest, Arc<Principal>>,
}

impl Authenticator {
    pub fn new(control: Channel) -> Self {
        Self {
            control: CredentialServiceClient::new(control),
            principals: Cache::builder().max_capacity(CACHED_KEYS).time_to_live(CACHE_TIME).build(),
        }
    }

    pub async fn authenticate(&self, headers: &HeaderMap) -> Result<Arc<Principal>, AuthError> {
        let key = KeyDigest::of(bearer_token(headers).ok_or(AuthError::Missing)?);
        if let Some(principal) = self.principals.get(&key).await {
            return Ok(principal);
        }
        // Boxed, so that the future of every request need not hold room for a gRPC call.
        let lookup = Box::pin(self.principals.try_get_with(key, self.resolve(key)));
        lookup.await.map_err(|error| *error)
    }

    /// Asks control about a key, bypassing the cache.
    pub async fn resolve(&self, key: KeyDigest) -> Result<Arc<Principal>, AuthError> {
        let request = ResolveKeyRequest { digest: key.0.to_vec().into() };
        match self.control.clone().resolve_key(request).await.map(tonic::Response::into_inner) {
            Ok(found) => {
                let tenant = found.tenant.ok_or(AuthError::Unavailable)?;
                Ok(Arc::new(Principal { id: found.key_id, key, tenant }))
            }
            Err(status) if status.code() == Code::NotFound => Err(AuthError::Invalid),
            Err(status) => {
                tracing::warn!(%status, "control could not resolve a key");
                Err(AuthError::Unavailable)
            }
        }
    }
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
