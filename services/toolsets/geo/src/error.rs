//! Lets handlers use `?` on both query errors and toolkit errors.

use futures::TryFutureExt;
use geomcp_toolkit::{Context, Error, Handler, with_state};

use crate::Geo;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub struct Failure(pub Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self(error.into())
    }
}

impl From<geomcp_geo::Error> for Failure {
    fn from(error: geomcp_geo::Error) -> Self {
        Self(match error {
            geomcp_geo::Error::Invalid(message) => Error::InvalidArguments(message),
            geomcp_geo::Error::Db(error) => {
                tracing::warn!(?error, "a query failed");
                if error.is_retryable() {
                    Error::Unavailable(error.to_string())
                } else {
                    Error::Failed(error.to_string())
                }
            }
        })
    }
}

pub fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::invalid(message).into())
}

pub fn handler<Input, Output, F, Fut>(
    geo: &Geo,
    run: F,
) -> impl Handler<Input, Output> + use<Input, Output, F, Fut>
where
    F: Fn(Geo, Context, Input) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<Output>> + Send + 'static,
{
    with_state(geo, move |geo, cx, input| run(geo, cx, input).map_err(|failure: Failure| failure.0))
}
