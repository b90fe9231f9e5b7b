use axum::http::StatusCode;
use geomcp_gate::Denial;
use tonic::{Code, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed. Its text is safe to show the caller.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    Exists(String),
    #[error(transparent)]
    Db(#[from] geomcp_db::Error),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn no_tenant(name: &str) -> Self {
        Self::NotFound(format!("there is no tenant {name:.64}"))
    }

    /// The HTTP status and gRPC code to answer with. What Postgres said goes to the log.
    pub fn disclose(&self) -> (StatusCode, Code) {
        match self {
            Self::Denied(denial) => (denial.status(), Code::Unavailable),
            Self::Invalid(_) => (StatusCode::BAD_REQUEST, Code::InvalidArgument),
            Self::NotFound(_) => (StatusCode::NOT_FOUND, Code::NotFound),
            Self::Forbidden(_) => (StatusCode::FORBIDDEN, Code::PermissionDenied),
            Self::Exists(_) => (StatusCode::CONFLICT, Code::AlreadyExists),
            Self::Db(error) => {
                tracing::warn!(error = geomcp_runtime::causes(error), "a query failed");
                match error.is_retryable() {
                    true => (StatusCode::SERVICE_UNAVAILABLE, Code::Unavailable),
                    false => (StatusCode::INTERNAL_SERVER_ERROR, Code::Internal),
                }
            }
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        // Postgres takes any text but one with this character.
        match error.as_database_error().and_then(|error| error.code()).as_deref() {
            Some("22021") => Self::invalid("text cannot hold the character NUL"),
            _ => Self::Db(error.into()),
        }
    }
}

impl From<geomcp_bus::Error> for Error {
    fn from(error: geomcp_bus::Error) -> Self {
        Self::Denied(error.into())
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        Self::new(error.disclose().1, error.to_string())
    }
}
