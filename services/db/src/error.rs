use sqlx::postgres::PgDatabaseError;

/// A database failure. Its text is safe to show a client; what Postgres said, which can quote
/// another tenant's row, is only in the `source`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database is unavailable; try again shortly")]
    Unavailable(#[source] sqlx::Error),
    #[error("the database is busy; try again shortly")]
    Busy,
    #[error("the query ran past its time limit; narrow it and try again")]
    Timeout,
    #[error("the database could not run the query")]
    Failed(#[source] sqlx::Error),
}

impl Error {
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Busy)
    }

    /// What Postgres said, for code that expects a particular constraint to fail.
    pub fn refusal(&self) -> Option<&PgDatabaseError> {
        match self {
            Self::Failed(sqlx::Error::Database(error)) => error.try_downcast_ref(),
            _ => None,
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let code = error.as_database_error().and_then(|error| error.code());
        match (code.as_deref(), &error) {
            (Some("57014"), _) => Self::Timeout,
            // Serialisation failure and deadlock.
            (Some("40001" | "40P01"), _) => Self::Busy,
            // Connection exceptions, insufficient resources and shutdown.
            (Some(code), _) if ["08", "53", "57P"].iter().any(|class| code.starts_with(class)) => {
                Self::Unavailable(error)
            }
            (_, sqlx::Error::Io(_) | sqlx::Error::Tls(_)) => Self::Unavailable(error),
            _ => Self::Failed(error),
        }
    }
}
