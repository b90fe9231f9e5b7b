//! `geomcp call`.

use std::io::Write;

use anyhow::{Context, bail};
use futures::TryStreamExt;
use reqwest::header::HeaderValue;
use serde_json::{Map, Value, json};

use crate::{remote::Remote, settings::Settings};

#[derive(clap::Args)]
pub struct Arguments {
    /// The tool's name
    tool: String,
    /// Its arguments, as a JSON object
    #[arg(default_value = "{}")]
    json: String,
}

/// Prints each streamed page on a line of its own, and then the result.
pub async fn run(settings: &Settings, Arguments { tool, json }: Arguments) -> anyhow::Result<()> {
    let arguments: Map<_, _> = serde_json::from_str(&json).context("JSON must be an object")?;
    let params = json!({ "name": tool, "arguments": arguments, "_meta": { "progressToken": 1 } });
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let mut remote = Remote::new(settings)?;
    remote.headers.insert("mcp-protocol-version", HeaderValue::from_static("2025-11-25"));
    let response = remote.post(request.to_string()).await?;
    let mut messages = std::pin::pin!(remote.messages(response));
    while let Some(message) = messages.try_next().await? {
        let message: Value = serde_json::from_str(&message)?;
        if let Some(page) = message["params"]["_meta"].get("geomcp/page") {
            writeln!(std::io::stdout(), "{page}")?;
        }
        if let Some(result) = result(message)? {
            return Ok(writeln!(std::io::stdout(), "{result}")?);
        }
    }
    bail!("the call was cancelled")
}

/// The result, if the message is a response. An error or a tool error is an `Err`.
pub fn result(mut message: Value) -> anyhow::Result<Option<Value>> {
    if let Some(error) = message["error"]["message"].as_str() {
        bail!("{error}");
    }
    let Some(result) = message.get_mut("result") else { return Ok(None) };
    if result["isError"] == true {
        bail!("{}", result["content"][0]["text"].as_str().unwrap_or("the tool failed"));
    }
    Ok(Some(result.get_mut("structuredContent").map(Value::take).unwrap_or_else(|| result.take())))
}
