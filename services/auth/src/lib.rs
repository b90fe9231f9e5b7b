//! Turns a bearer credential, an API key or an OAuth token, into a principal.

mod authenticator;
mod control;
mod error;
mod grants;
mod key;
mod oauth;
mod principal;
mod throttle;

pub use authenticator::{Authenticator, bearer_token};
pub use control::{Authorized, BearerToken};
pub use error::AuthError;
pub use key::{KEY_PREFIX, KeyDigest, generate_key};
pub use oauth::{IssuerSettings, OAuth, OAuthSettings};
pub use principal::{Principal, Scope, Subject};
