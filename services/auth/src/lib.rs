//! Checks a bearer credential against control.

mod authenticator;
mod key;

pub use authenticator::{AuthError, Authenticator, Principal, bearer_token};
pub use key::{KeyDigest, generate_key};
