/// Why a caller was not let in. The text is for the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AuthError {
    #[error("no API key or token: send the header `Authorization: Bearer <key>`")]
    Missing,
    #[error("the API key is not valid")]
    UnknownKey,
    #[error("the API key has been revoked")]
    Revoked,
    #[error("the API key has expired")]
    Expired,
    #[error("the access token is not valid: {0}")]
    BadToken(&'static str),
    #[error("the tenant is suspended")]
    Suspended,
    #[error("the API key is not valid, and the limit `failed_authentications` is reached")]
    Throttled,
    #[error("the credential cannot be checked right now; try again shortly")]
    Unavailable,
}
