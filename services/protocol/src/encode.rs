//! Outgoing JSON-RPC, assembled around JSON that is already serialised.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Content, RequestId, Revision, RpcError};

/// The members of a JSON object, which can be joined without being parsed.
#[derive(Default)]
pub struct Members(Vec<u8>);

impl Members {
    /// From the compact text of an object.
    pub fn of_json(object: &[u8]) -> Self {
        Self(object.get(1..object.len().saturating_sub(1)).unwrap_or_default().to_vec())
    }

    pub fn of(object: &Value) -> Self {
        Self::of_json(object.to_string().as_bytes())
    }

    pub fn with(self, key: &str, value: impl Serialize) -> Self {
        self.with_json(key, json!(value).to_string().as_bytes())
    }

    /// Adds a member. `key` must need no escapes.
    pub fn with_json(mut self, key: &str, json: &[u8]) -> Self {
        let opening: &[u8] = if self.0.is_empty() { b"\"" } else { b",\"" };
        for part in [opening, key.as_bytes(), b"\":", json] {
            self.0.extend_from_slice(part);
        }
        self
    }

    pub fn to_json(&self) -> Vec<u8> {
        [b"{", self.0.as_slice(), b"}"].concat()
    }
}

pub fn array(items: &[Vec<u8>]) -> Vec<u8> {
    [b"[", items.join(&b',').as_slice(), b"]"].concat()
}

/// A successful response of the ordinary kind.
pub fn response(revision: Revision, id: &RequestId, result: Members) -> Vec<u8> {
    typed_response(revision, id, "complete", result)
}

/// A successful response, which names its `result_type` in the revisions that have them.
pub fn typed_response(
    revision: Revision,
    id: &RequestId,
    result_type: &str,
    mut result: Members,
) -> Vec<u8> {
    if revision.is_stateless() {
        result = result.with("resultType", result_type);
    }
    let id = id.as_json().as_bytes();
    // In place: moving a page within its buffer costs less than filling a new one.
    let Members(mut message) = result;
    message.splice(..0, [br#"{"jsonrpc":"2.0","id":"#, id, br#","result":{"#].concat());
    message.extend_from_slice(b"}}");
    message
}

pub fn error(id: Option<&RequestId>, error: &RpcError) -> Vec<u8> {
    json!({ "jsonrpc": "2.0", "id": id, "error": error }).to_string().into_bytes()
}

pub fn notification(method: &str, params: Members) -> Vec<u8> {
    envelope(method, params).to_json()
}

pub fn request(id: &str, method: &str, params: Members) -> Vec<u8> {
    envelope(method, params).with("id", id).to_json()
}

fn envelope(method: &str, params: Members) -> Members {
    Members::default()
        .with("jsonrpc", "2.0")
        .with("method", method)
        .with_json("params", &params.to_json())
}

/// A tool's JSON result, as text and, where the revision has it, as `structuredContent`. Hosts
/// differ in which of the two they read.
pub fn structured_result(revision: Revision, json: &str) -> Members {
    let mut members = Vec::with_capacity(json.len() * 5 / 2 + 256);
    members.extend_from_slice(br#""content":[{"type":"text","text":"#);
    json_escape_simd::escape_into(json, &mut members);
    members.extend_from_slice(b"}]");
    if revision.has_structured_content() {
        return Members(members).with_json("structuredContent", json.as_bytes());
    }
    Members(members)
}

/// A tool's result from the JSON array of its content blocks.
pub fn content_result(revision: Revision, blocks: &[u8]) -> Members {
    if !revision.has_audio()
        && let Ok(blocks) = serde_json::from_slice::<Vec<Content>>(blocks)
    {
        let blocks: Vec<_> = blocks.into_iter().map(Content::without_audio).collect();
        return Members::default().with("content", blocks);
    }
    Members::default().with_json("content", blocks)
}

pub fn tool_error(message: &str) -> Members {
    Members::default().with("content", [Content::text(message)]).with("isError", true)
}
