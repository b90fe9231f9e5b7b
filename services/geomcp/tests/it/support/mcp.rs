use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use super::{Events, Node, http};

pub const STATELESS: &str = "2026-07-28";

/// A bare MCP client, for tests that look at the wire.
#[derive(Clone)]
pub struct Mcp {
    http: reqwest::Client,
    pub url: String,
    pub key: String,
    pub version: &'static str,
    pub session: Option<String>,
    pub capabilities: Value,
}

impl Mcp {
    pub fn new(url: &str, key: &str) -> Self {
        let (url, key) = (url.into(), key.into());
        Self {
            http: http(),
            url,
            key,
            version: "2025-11-25",
            session: None,
            capabilities: json!({}),
        }
    }

    /// The same client and session at another edge.
    pub fn at(&self, edge: &Node) -> Self {
        Self { url: edge.url.clone(), ..self.clone() }
    }

    pub fn speaking(&self, version: &'static str) -> Self {
        Self { version, ..self.clone() }
    }

    pub fn declaring(&self, capabilities: Value) -> Self {
        Self { capabilities, ..self.clone() }
    }

    pub async fn initialized(&self) -> Self {
        let params = json!({
            "protocolVersion": self.version,
            "capabilities": self.capabilities,
            "clientInfo": { "name": "test", "version": "1" },
        });
        let response = self.send(0, "initialize", params).await;
        assert_eq!(response.status(), 200);
        let session = Some(response.headers()["mcp-session-id"].to_str().unwrap().into());
        Self { session, ..self.clone() }
    }

    /// A request to `/mcp` with this client's headers.
    pub fn http(&self, method: Method) -> RequestBuilder {
        self.http_at(method, "/mcp")
    }

    pub fn http_at(&self, method: Method, path: &str) -> RequestBuilder {
        let request =
            self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.key);
        let request = request.header("accept", "application/json, text/event-stream");
        let request = request.header("mcp-protocol-version", self.version);
        self.session.iter().fold(request, |request, id| request.header("mcp-session-id", id))
    }

    pub async fn post(&self, message: &Value) -> Response {
        self.http(Method::POST).json(message).send().await.unwrap()
    }

    pub async fn send(&self, id: impl Into<Value>, method: &str, params: Value) -> Response {
        self.build(id, method, params).send().await.unwrap()
    }

    pub fn build(&self, id: impl Into<Value>, method: &str, mut params: Value) -> RequestBuilder {
        let mut request = self.http(Method::POST);
        if self.version == STATELESS {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!(STATELESS);
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
                self.capabilities.clone();
            request = request.header("mcp-method", method);
            if let Some(name) =
                ["name", "uri", "taskId"].iter().find_map(|key| params[key].as_str())
            {
                request = request.header("mcp-name", name);
            }
        }
        let message =
            json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params });
        request.json(&message)
    }

    /// The whole JSON-RPC response, whether it came as JSON or at the end of a stream.
    pub async fn request(&self, method: &str, params: Value) -> Value {
        let response = self.send(1, method, params).await;
        if response.headers()["content-type"] == "application/json" {
            return response.json().await.unwrap();
        }
        Events::of(response).rest().await.pop().expect("the stream ends in a response")
    }

    pub async fn result(&self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params).await;
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    /// The tool's JSON, or the text of its tool error.
    pub async fn try_call(&self, tool: &str, arguments: Value) -> Result<Value, String> {
        let result =
            self.result("tools/call", json!({ "name": tool, "arguments": arguments })).await;
        let text = result["content"][0]["text"].as_str().unwrap();
        if result["isError"] == true {
            return Err(text.into());
        }
        Ok(serde_json::from_str(text).unwrap_or_else(|_| text.into()))
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.try_call(tool, arguments).await.unwrap_or_else(|error| panic!("{tool}: {error}"))
    }

    /// A JSON resource.
    pub async fn read(&self, uri: &str) -> Value {
        let result = self.result("resources/read", json!({ "uri": uri })).await;
        serde_json::from_str(result["contents"][0]["text"].as_str().unwrap()).unwrap()
    }

    /// Calls a tool with a progress token, which is `id` too.
    pub async fn stream(&self, id: impl Into<Value>, tool: &str, arguments: Value) -> Events {
        let id = id.into();
        let params =
            json!({ "name": tool, "arguments": arguments, "_meta": { "progressToken": id } });
        Events::of(self.send(id, "tools/call", params).await)
    }

    pub async fn get(&self, last_event_id: Option<&str>) -> Response {
        let request = self.http(Method::GET);
        let request = last_event_id.iter().fold(request, |r, id| r.header("last-event-id", *id));
        request.send().await.unwrap()
    }

    /// Continues where `events` stopped.
    pub async fn resume(&self, events: &Events) -> Events {
        let mut resumed = Events::of(self.get(events.last_id.as_deref()).await);
        resumed.last_id.clone_from(&events.last_id);
        resumed
    }
}
