//! The OAuth 2.1 resource server: access tokens are JWTs of the configured issuers.

mod issuer;
mod keys;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use jiff::Timestamp;
use jsonwebtoken::dangerous::insecure_decode_claims;
use moka::future::Cache;
use serde::Deserialize;

use self::issuer::Issuer;
pub use self::issuer::IssuerSettings;
use crate::{AuthError, KeyDigest, Scope, Subject};

const CACHED_TOKENS: u64 = 100_000;
/// A token is checked again after this, so that it dies with its signing key.
const CACHE_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OAuthSettings {
    pub issuers: Vec<IssuerSettings>,
}

/// What a valid token says.
pub(crate) struct User {
    pub id: String,
    pub tenant: Subject,
    pub scopes: Vec<Scope>,
    pub expires_at: Timestamp,
}

pub struct OAuth {
    issuers: Vec<Issuer>,
    users: Cache<KeyDigest, Arc<User>>,
}

impl OAuth {
    /// `public_url` is the service's base URL, from which the default audience is made.
    pub fn new(settings: &OAuthSettings, public_url: Option<&str>) -> anyhow::Result<Self> {
        let mut issuers: Vec<Issuer> = Vec::new();
        for issuer in &settings.issuers {
            let url = &issuer.url;
            ensure!(issuers.iter().all(|other| other.url() != url), "{url} is an issuer twice");
            issuers.push(Issuer::new(issuer, public_url).with_context(|| format!("issuer {url}"))?);
        }
        let users = Cache::builder().max_capacity(CACHED_TOKENS).time_to_live(CACHE_TIME).build();
        Ok(Self { issuers, users })
    }

    pub fn issuers(&self) -> Vec<&str> {
        self.issuers.iter().map(Issuer::url).collect()
    }

    pub(crate) fn may_accept(&self, token: &str) -> bool {
        !self.issuers.is_empty() && token.contains('.')
    }

    pub(crate) async fn verify(&self, token: &str) -> Result<Arc<User>, AuthError> {
        #[derive(Deserialize)]
        struct Claimed {
            iss: String,
        }
        let digest = KeyDigest::of(token);
        if let Some(user) = self.users.get(&digest).await
            && Timestamp::now() < user.expires_at
        {
            return Ok(user);
        }
        // Unverified, it only picks the keys that must have signed the token.
        let claimed: Claimed = insecure_decode_claims(token)
            .map_err(|_| AuthError::BadToken("it is not a JWT with an issuer"))?;
        let issuer = self.issuers.iter().find(|issuer| issuer.url() == claimed.iss);
        let issuer = issuer.ok_or(AuthError::BadToken("its issuer is not trusted here"))?;
        let user = Arc::new(issuer.verify(token).await?);
        self.users.insert(digest, user.clone()).await;
        Ok(user)
    }
}
