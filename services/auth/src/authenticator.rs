use std::{sync::Arc, time::Duration};

use axum::http::{HeaderMap, header::AUTHORIZATION};
use geomcp_wire::control::credential_service_client::CredentialServiceClient;
use jiff::Timestamp;

use crate::{
    AuthError, Authorized, KEY_PREFIX, KeyDigest, OAuth, Principal, Subject,
    grants::{Grant, Grants},
    throttle::Throttle,
};

const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// Lets a stream catch up within 30 s where an announcement was missed.
const RECHECK_EVERY: Duration = Duration::from_secs(5);

pub struct Authenticator {
    grants: Grants,
    throttle: Arc<Throttle>,
    oauth: OAuth,
}

impl Authenticator {
    /// While control is down, its last answers are used for `outage_grace`.
    pub fn new(control: Authorized, outage_grace: Duration, oauth: OAuth) -> Self {
        let control = CredentialServiceClient::new(control);
        let throttle = Arc::new(Throttle::new(control.clone()));
        Self { grants: Grants::new(control, outage_grace), throttle, oauth }
    }

    pub fn oauth(&self) -> &OAuth {
        &self.oauth
    }

    pub async fn authenticate(&self, headers: &HeaderMap) -> Result<Arc<Principal>, AuthError> {
        let token = bearer_token(headers).ok_or(AuthError::Missing)?;
        if token.starts_with(KEY_PREFIX) || !self.oauth.may_accept(token) {
            return self.resolve(&Subject::Key(KeyDigest::of(token))).await;
        }
        let user = Box::pin(self.oauth.verify(token)).await?;
        let mut principal = Principal::clone(&*self.resolve(&user.tenant).await?);
        (principal.id, principal.scopes) = (user.id.clone(), user.scopes.clone());
        principal.expires_at = Some(user.expires_at);
        Ok(Arc::new(principal))
    }

    /// The key or tenant as it is now, unless it is refused.
    pub async fn resolve(&self, subject: &Subject) -> Result<Arc<Principal>, AuthError> {
        let grant = self.grant(subject).await?;
        grant.principal.check().map(|()| grant.principal.clone())
    }

    /// Ends when the key or tenant is refused. An outage of control refuses nobody who is in.
    pub async fn refusal_of(&self, subject: &Subject) -> AuthError {
        loop {
            // Boxed, because every open stream waits in this loop.
            let grant = match Box::pin(self.grant(subject)).await {
                Ok(grant) => grant,
                Err(AuthError::Unavailable) => {
                    tokio::time::sleep(RETRY_PAUSE).await;
                    continue;
                }
                Err(error) => return error,
            };
            if let Err(error) = grant.principal.check() {
                return error;
            }
            let left = grant.principal.expires_at.map(|end| Timestamp::now().duration_until(end));
            let wait = left.map_or(RECHECK_EVERY, |left| left.unsigned_abs().min(RECHECK_EVERY));
            let _ = tokio::time::timeout(wait, grant.superseded()).await;
        }
    }

    /// Makes the callers of the tenant with that name, or the key with that id, be looked up again.
    pub fn note_change(&self, name: &str) {
        self.grants.note_change(name);
    }

    async fn grant(&self, subject: &Subject) -> Result<Arc<Grant>, AuthError> {
        match self.grants.cached(subject).await {
            Some(cached) => self.grants.renewed(cached).await,
            None => Box::pin(self.first_grant(subject)).await,
        }
    }

    async fn first_grant(&self, subject: &Subject) -> Result<Arc<Grant>, AuthError> {
        let Subject::Key(key) = subject else { return self.grants.ask(subject).await };
        self.throttle.admit(key).await?;
        let grant = self.grants.ask(subject).await;
        match grant {
            Ok(_) => self.throttle.refund(),
            Err(AuthError::UnknownKey) => self.throttle.unlist(key),
            Err(_) => {}
        }
        grant
    }
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
