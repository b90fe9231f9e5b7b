//! Incoming JSON-RPC. Arguments and results stay unparsed, so they pass through as bytes.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Deserializer, Serialize, de::IgnoredAny};
use serde_json::{Value, value::RawValue};

use crate::{ClientCapabilities, LogLevel, RpcError, code};

/// Ids and progress tokens are repeated in event ids and in every notification.
const MAX_ID_BYTES: usize = 256;
const MAX_BATCH_LENGTH: usize = 32;

/// A request id or progress token, as JSON text: `1` and `"1"` differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "Value")]
pub struct RequestId(Box<str>);

impl RequestId {
    pub fn as_json(&self) -> &str {
        &self.0
    }

    pub fn to_value(&self) -> Value {
        serde_json::from_str(&self.0).expect("an id is kept as valid JSON")
    }
}

impl TryFrom<Value> for RequestId {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let json = value.to_string();
        if (value.is_string() || value.is_number()) && json.len() <= MAX_ID_BYTES {
            return Ok(Self(json.into()));
        }
        Err(format!("an id must be a number, or a string of at most {MAX_ID_BYTES} bytes"))
    }
}

impl Serialize for RequestId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}

/// What one POST holds.
pub enum Body<'a> {
    Single(Message<'a>),
    Batch(Vec<Result<Message<'a>, RpcError>>),
}

impl<'a> Body<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, RpcError> {
        if !bytes.trim_ascii_start().starts_with(b"[") {
            return Message::parse(bytes).map(Self::Single);
        }
        let items: Vec<&RawValue> = serde_json::from_slice(bytes).map_err(unreadable)?;
        if !(1..=MAX_BATCH_LENGTH).contains(&items.len()) {
            let message = format!("a batch must hold 1 to {MAX_BATCH_LENGTH} messages");
            return Err(RpcError::invalid_request(message));
        }
        Ok(Self::Batch(items.iter().map(|item| Message::parse(item.get().as_bytes())).collect()))
    }
}

pub enum Message<'a> {
    Request(Request<'a>),
    Notification {
        method: Cow<'a, str>,
        params: Option<&'a RawValue>,
    },
    /// The client's answer to a request of ours: its `result`, or its `error`.
    Response {
        id: Value,
        outcome: Result<&'a RawValue, &'a RawValue>,
    },
}

pub struct Request<'a> {
    pub id: RequestId,
    pub method: Cow<'a, str>,
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Cow<'a, str>,
    #[serde(default, deserialize_with = "keep_null")]
    id: Option<Value>,
    method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// `"id": null` is a bad request, not a notification.
fn keep_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

fn unreadable(error: serde_json::Error) -> RpcError {
    if error.is_data() {
        RpcError::invalid_request(format!("not a JSON-RPC message: {error}"))
    } else {
        RpcError::new(code::PARSE, format!("the body is not valid JSON: {error}"))
    }
}

impl<'a> Message<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self, RpcError> {
        let Envelope { jsonrpc, id, method, params, result, error } =
            serde_json::from_slice(bytes).map_err(unreadable)?;
        if jsonrpc != "2.0" {
            return Err(RpcError::invalid_request(r#"`jsonrpc` must be "2.0""#));
        }
        match (method, id, error.map(Err).or(result.map(Ok))) {
            (Some(method), Some(id), _) => {
                let id = id.try_into().map_err(RpcError::invalid_request)?;
                Ok(Self::Request(Request { id, method, params }))
            }
            (Some(method), None, _) => Ok(Self::Notification { method, params }),
            (None, id, Some(outcome)) => Ok(Self::Response { id: id.unwrap_or_default(), outcome }),
            (None, _, None) => {
                Err(RpcError::invalid_request("a message needs a `method`, `result` or `error`"))
            }
        }
    }
}

impl<'a> Request<'a> {
    /// Reads the parameters. Absent ones read as `{}`, and so does the `[]` that some clients send.
    pub fn params<T: Deserialize<'a>>(&self) -> Result<T, RpcError> {
        let json = self.params.map(RawValue::get).filter(|json| *json != "[]").unwrap_or("{}");
        serde_json::from_str(json).map_err(|error| {
            RpcError::invalid_params(format!("bad params for {}: {error}", self.method))
        })
    }
}

/// The parameters that routing needs, whatever the method.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Params<'a> {
    #[serde(rename = "_meta")]
    pub meta: Option<Meta>,
    pub name: Option<String>,
    pub uri: Option<String>,
    pub task_id: Option<String>,
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    pub task: Option<IgnoredAny>,
    #[serde(borrow)]
    pub input_responses: Option<BTreeMap<String, &'a RawValue>>,
    pub request_state: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct Meta {
    #[serde(rename = "progressToken")]
    pub progress_token: Option<RequestId>,
    #[serde(rename = "x402/payment")]
    pub payment: Option<Box<RawValue>>,
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    pub version: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    pub capabilities: Option<ClientCapabilities>,
    #[serde(rename = "io.modelcontextprotocol/logLevel")]
    pub log_level: Option<LogLevel>,
    /// Of any type, since a bad one must not fail its request.
    pub traceparent: Option<serde_json::Value>,
}
