use std::{io, sync::Arc};

use axum::http::StatusCode;
use geomcp_gate::Denial;
use tonic::Code;

/// Why a whole request failed. Its text is safe to show the caller.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("too many imports are running; try again shortly")]
    Busy,
    #[error(transparent)]
    Db(Arc<geomcp_db::Error>),
    #[error("the server could not process the upload")]
    Internal(#[source] io::Error),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    /// The HTTP status and gRPC code to answer with.
    pub fn statuses(&self) -> (StatusCode, Code) {
        const UNAVAILABLE: (StatusCode, Code) =
            (StatusCode::SERVICE_UNAVAILABLE, Code::Unavailable);
        match self {
            Self::Denied(denial) => match denial.status() {
                status @ StatusCode::UNAUTHORIZED => (status, Code::Unauthenticated),
                status @ StatusCode::FORBIDDEN => (status, Code::PermissionDenied),
                status @ StatusCode::TOO_MANY_REQUESTS => (status, Code::ResourceExhausted),
                _ => UNAVAILABLE,
            },
            Self::Invalid(_) => (StatusCode::BAD_REQUEST, Code::InvalidArgument),
            Self::NotFound(_) => (StatusCode::NOT_FOUND, Code::NotFound),
            Self::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, Code::OutOfRange),
            Self::Busy => (StatusCode::TOO_MANY_REQUESTS, Code::ResourceExhausted),
            Self::Db(error) if error.is_retryable() => UNAVAILABLE,
            Self::Db(_) | Self::Internal(_) => (StatusCode::INTERNAL_SERVER_ERROR, Code::Internal),
        }
    }

    /// The text for the caller. What caused a failure of the server's own goes to the log.
    pub fn disclose(self) -> String {
        if self.statuses().0.is_server_error() {
            tracing::warn!(error = geomcp_runtime::causes(&self), "an ingest request failed");
        }
        self.to_string()
    }
}

impl From<geomcp_db::Error> for Error {
    fn from(error: geomcp_db::Error) -> Self {
        Self::Db(error.into())
    }
}

impl From<geomcp_geo::Error> for Error {
    fn from(error: geomcp_geo::Error) -> Self {
        match error {
            geomcp_geo::Error::Invalid(message) => Self::Invalid(message),
            geomcp_geo::Error::Db(error) => Self::Db(error),
        }
    }
}

/// Readers can fail only with an `io::Error`, so ours travel inside one.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Internal)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Internal(error.into())
    }
}
