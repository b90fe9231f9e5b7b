use serde::Serialize;
use serde_json::Value;

/// JSON-RPC error codes.
pub mod code {
    pub const PARSE: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const NO_METHOD: i32 = -32601;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const INTERNAL: i32 = -32603;
    pub const NO_RESOURCE: i32 = -32002;
    pub const HEADER_MISMATCH: i32 = -32020;
    pub const MISSING_CAPABILITY: i32 = -32021;
    pub const UNSUPPORTED_VERSION: i32 = -32022;

    // Our own lie outside -32768..-32000, which JSON-RPC and MCP reserve.
    pub const UNAUTHORIZED: i32 = -31401;
    pub const PAYMENT_REQUIRED: i32 = -31402;
    pub const FORBIDDEN: i32 = -31403;
    pub const NOT_FOUND: i32 = -31404;
    pub const DEADLINE: i32 = -31408;
    pub const STREAM_LOST: i32 = -31410;
    pub const TOO_LARGE: i32 = -31413;
    pub const LIMIT: i32 = -31429;
    pub const CANCELLED: i32 = -31499;
    pub const UNAVAILABLE: i32 = -31503;
}

#[derive(Clone, Debug, Serialize)]
pub struct RpcError {
    pub code: i32,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Box<Value>>,
}

impl RpcError {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub fn invalid_request(message: impl Into<String>) -> Self {
        Self::new(code::INVALID_REQUEST, message)
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(code::INVALID_PARAMS, message)
    }

    /// A failure that passes by itself, so that the same request is worth sending again.
    pub fn retryable(code: i32, message: impl Into<String>) -> Self {
        Self::new(code, message).with_data(serde_json::json!({ "retryable": true }))
    }

    pub fn with_data(self, data: Value) -> Self {
        Self { data: Some(Box::new(data)), ..self }
    }
}
