//! What the commands that talk to the ingest role share.

use std::time::Duration;

use anyhow::{Context, bail};
use geomcp_ingest::Update;
use geomcp_runtime::http_client;
use reqwest::{Method, RequestBuilder, Response};

use crate::settings::Settings;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub fn request(settings: &Settings, method: Method, path: &str) -> anyhow::Result<RequestBuilder> {
    let client = http_client().connect_timeout(CONNECT_TIMEOUT).build()?;
    Ok(client.request(method, settings.endpoint(path)).bearer_auth(settings.key()?))
}

/// Sends a request, and turns a refusal into the server's own words.
pub async fn send(settings: &Settings, request: RequestBuilder) -> anyhow::Result<Response> {
    let response = request.send().await.map_err(reqwest::Error::without_url);
    let response = response.with_context(|| format!("the request to {} failed", settings.url))?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    match response.json().await {
        Ok(Update::Error(message)) => bail!(message),
        _ => bail!("{} answered {status}; does it run the ingest role?", settings.url),
    }
}
