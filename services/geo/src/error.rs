use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query has no answer. The text is safe to show a client.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The arguments make no sense. The text names the fix.
    #[error("{0}")]
    Invalid(String),
    /// Shared, because one statement can serve many calls.
    #[error(transparent)]
    Db(Arc<geomcp_db::Error>),
}

impl From<geomcp_db::Error> for Error {
    fn from(error: geomcp_db::Error) -> Self {
        Self::Db(Arc::new(error))
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        geomcp_db::Error::from(error).into()
    }
}

/// Returns an [`Error::Invalid`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Invalid(format!($($message)*)))
    };
}
pub(crate) use refuse;
