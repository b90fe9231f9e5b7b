//! Errors, and the HTTP status that each one gets.

use axum::{
    http::{
        HeaderValue, StatusCode,
        header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use geomcp_auth::AuthError;
use geomcp_bus::Error as BusError;
use geomcp_protocol::{RequestId, RpcError, code, encode};

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Refusal {
    pub error: RpcError,
    status: StatusCode,
    id: Option<RequestId>,
}

impl Refusal {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        RpcError::new(code, message).into()
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        RpcError::invalid_params(message).into()
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        RpcError::retryable(code::UNAVAILABLE, message).into()
    }

    pub fn unknown_session() -> Self {
        Self::new(code::NOT_FOUND, "the session is unknown or has ended; initialize a new one")
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub fn answering(self, id: &RequestId) -> Self {
        Self { id: Some(id.clone()), ..self }
    }

    pub fn to_message(&self) -> Vec<u8> {
        encode::error(self.id.as_ref(), &self.error)
    }

    pub fn is_outage(&self) -> bool {
        self.error.code == code::UNAVAILABLE
    }

    /// Whether it is an ordinary JSON-RPC answer, which travels like any other.
    pub fn is_answer(&self) -> bool {
        self.status == StatusCode::OK
    }
}

impl From<RpcError> for Refusal {
    fn from(error: RpcError) -> Self {
        let status = match error.code {
            code::PARSE
            | code::INVALID_REQUEST
            | code::HEADER_MISMATCH
            | code::MISSING_CAPABILITY
            | code::UNSUPPORTED_VERSION => StatusCode::BAD_REQUEST,
            code::UNAUTHORIZED => StatusCode::UNAUTHORIZED,
            code::FORBIDDEN => StatusCode::FORBIDDEN,
            code::NOT_FOUND => StatusCode::NOT_FOUND,
            code::TOO_LARGE => StatusCode::PAYLOAD_TOO_LARGE,
            code::LIMIT => StatusCode::TOO_MANY_REQUESTS,
            code::UNAVAILABLE => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::OK,
        };
        Self { error, status, id: None }
    }
}

impl From<BusError> for Refusal {
    fn from(error: BusError) -> Self {
        let message = error.to_string();
        match error {
            BusError::Unavailable(_) | BusError::Full => Self::unavailable(message),
            BusError::TenantQueueFull => RpcError::retryable(code::LIMIT, message).into(),
            BusError::TooLarge => Self::new(code::TOO_LARGE, message),
            BusError::Lost => Self::new(code::STREAM_LOST, message),
        }
    }
}

impl From<AuthError> for Refusal {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::Missing | AuthError::Invalid => {
                Self::new(code::UNAUTHORIZED, error.to_string())
            }
            AuthError::Unavailable => Self::unavailable(error.to_string()),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let json = [(CONTENT_TYPE, "application/json")];
        let mut response = (self.status, json, self.to_message()).into_response();
        let (name, value) = match self.status {
            StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, r#"Bearer realm="geomcp""#),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
