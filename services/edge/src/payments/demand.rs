//! x402's `PaymentRequired`, as MCP carries it.

use geomcp_protocol::{RpcError, code, encode, encode::Members};
use serde_json::Value;

use crate::refusal::Refusal;

/// x402 wants `structuredContent` in every revision.
pub fn result(demand: &Value) -> Members {
    encode::tool_error(&demand.to_string()).with("structuredContent", demand)
}

/// For a 2025 request for a task, which only a task or an error can answer.
pub fn error(demand: Value) -> Refusal {
    let message = demand["error"].as_str().unwrap_or_default();
    RpcError::new(code::PAYMENT_REQUIRED, message).with_data(demand).into()
}
