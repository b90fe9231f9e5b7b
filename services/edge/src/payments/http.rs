//! x402's HTTP form, as a translation to and from its MCP form.

use axum::{
    http::{HeaderName, HeaderValue, StatusCode, header::CONTENT_TYPE, request::Parts},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use geomcp_protocol::{Params, Request, code};
use geomcp_x402::MALFORMED;
use serde_json::Value;

use super::RECEIPT;
use crate::{
    client::Client,
    refusal::{Refusal, Result},
    reply::Reply,
};

pub const PAYMENT_REQUIRED: HeaderName = HeaderName::from_static("payment-required");
pub const PAYMENT_RESPONSE: HeaderName = HeaderName::from_static("payment-response");
const PAYMENT_SIGNATURE: HeaderName = HeaderName::from_static("payment-signature");

/// Whether this is a priced call in the HTTP form, whose payment then moves to `params`.
///
/// MCP clients, which all name SSE in `Accept`, take a 402 for a broken transport. So they get the
/// MCP form unless they ask for the other.
pub fn adopt(
    head: &Parts,
    names_sse: bool,
    request: &Request<'_>,
    client: &mut Client,
    params: &mut Params<'_>,
) -> Result<bool> {
    let prices = &client.principal.plan.prices;
    let is_priced = params.name.as_ref().is_some_and(|name| prices.contains_key(name));
    if !is_priced || request.method != "tools/call" {
        return Ok(false);
    }
    let (meta, header) = (params.meta.get_or_insert_default(), head.headers.get(PAYMENT_SIGNATURE));
    let is_asked = head.uri.query().is_some_and(|all| all.split('&').any(|one| one == "x402=http"));
    if meta.payment.is_some() || header.is_none() && names_sse && !is_asked {
        return Ok(false);
    }
    if let Some(header) = header {
        let json = BASE64_STANDARD.decode(header).ok();
        let json = json.and_then(|json| serde_json::from_slice(&json).ok());
        let malformed =
            || Refusal::new(code::INVALID_REQUEST, "PAYMENT-SIGNATURE is not base64 of JSON");
        meta.payment = Some(json.ok_or_else(malformed)?);
    }
    // The status and the receipt are known only at the end.
    client.can_stream = false;
    Ok(true)
}

/// The response with its status and x402's headers. `send` frames an ordinary one.
pub fn respond(
    request: &Request<'_>,
    reply: Result<Reply>,
    send: impl FnOnce(Reply) -> Response,
) -> Result<Response> {
    let message = match reply {
        Ok(Reply::Message(message)) => message,
        Err(refusal) if refusal.error.code == code::PAYMENT_REQUIRED => {
            refusal.answering(&request.id).to_message()
        }
        other => return other.map(send),
    };
    let parsed: Value = serde_json::from_slice(&message).unwrap_or_default();
    let result = &parsed["result"];
    // A tool's own error has no structured content.
    let demand = result.get("structuredContent").filter(|_| result["isError"] == true);
    let demand = demand.or(parsed["error"].get("data"));
    let mut response = match demand {
        None => send(Reply::Message(message)),
        Some(demand) => {
            let is_malformed = demand["error"].as_str().is_some_and(|e| e.starts_with(MALFORMED));
            let status =
                if is_malformed { StatusCode::BAD_REQUEST } else { StatusCode::PAYMENT_REQUIRED };
            (status, [(CONTENT_TYPE, "application/json")], message).into_response()
        }
    };
    let receipt = result["_meta"].get(RECEIPT);
    for (name, value) in [(PAYMENT_REQUIRED, demand), (PAYMENT_RESPONSE, receipt)] {
        let Some(value) = value else { continue };
        let encoded = HeaderValue::try_from(BASE64_STANDARD.encode(value.to_string()));
        response.headers_mut().insert(name, encoded.expect("base64 fits a header"));
    }
    Ok(response)
}
