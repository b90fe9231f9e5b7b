use std::time::Duration;

use axum::http::{
    HeaderName, HeaderValue, StatusCode,
    header::{RETRY_AFTER, WWW_AUTHENTICATE},
};
use geomcp_auth::{AuthError, Scope};

/// Why a request was not admitted. The text is for the caller.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Denial {
    #[error(transparent)]
    Auth(#[from] AuthError),
    #[error("this needs a key or token with the scope `{0}`")]
    Scope(Scope),
    #[error("the tenant has reached its limit `{name}` ({allowance})")]
    Limit {
        /// The plan's field.
        name: &'static str,
        allowance: String,
        retry_after: Duration,
    },
    #[error(transparent)]
    Bus(#[from] geomcp_bus::Error),
}

impl Denial {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Auth(AuthError::Unavailable) | Self::Bus(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Auth(AuthError::Throttled) | Self::Limit { .. } => StatusCode::TOO_MANY_REQUESTS,
            Self::Auth(AuthError::Suspended) | Self::Scope(_) => StatusCode::FORBIDDEN,
            Self::Auth(_) => StatusCode::UNAUTHORIZED,
        }
    }

    /// The header that tells the caller what to do next. `metadata_url` is where an OAuth client
    /// learns how to sign in.
    pub fn header(&self, metadata_url: Option<&str>) -> Option<(HeaderName, HeaderValue)> {
        let (error, scope) = match self {
            Self::Limit { retry_after, .. } => {
                let seconds = retry_after.as_millis().div_ceil(1000).max(1) as u64;
                return Some((RETRY_AFTER, seconds.into()));
            }
            Self::Auth(AuthError::Unavailable | AuthError::Throttled) | Self::Bus(_) => {
                return Some((RETRY_AFTER, 1.into()));
            }
            Self::Auth(AuthError::Suspended) => return None,
            Self::Auth(AuthError::Missing) => (None, metadata_url.map(|_| Scope::Query)),
            Self::Auth(_) => (Some("invalid_token"), metadata_url.map(|_| Scope::Query)),
            Self::Scope(scope) => (Some("insufficient_scope"), Some(*scope)),
        };
        let parameters = [
            ("realm", Some("geomcp")),
            ("error", error),
            ("scope", scope.map(Scope::as_str)),
            // It may come from a request's Host header, which must not end the quotes.
            ("resource_metadata", metadata_url.filter(|url| !url.contains(['"', '\\']))),
        ];
        let parameters = parameters.map(|(name, value)| Some(format!("{name}=\"{}\"", value?)));
        let parameters: Vec<_> = parameters.into_iter().flatten().collect();
        Some((WWW_AUTHENTICATE, format!("Bearer {}", parameters.join(", ")).parse().ok()?))
    }
}
