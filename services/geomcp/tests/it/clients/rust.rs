use rmcp::{
    ClientHandler, RoleClient,
    model::{
        CallToolRequest, CallToolRequestParams, ClientConfig, ClientRequest,
        ProgressNotificationParam, ProtocolVersion,
    },
    service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions},
    transport::{
        StreamableHttpClientTransport, TokioChildProcess,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::matrix;
use crate::support::{Cluster, Proxy, STATELESS, http};

struct Handler {
    version: ProtocolVersion,
    progress: mpsc::UnboundedSender<f64>,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut config = ClientConfig::default();
        config.protocol_version = self.version.clone();
        config
    }

    async fn on_progress(
        &self,
        params: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let _ = self.progress.send(params.progress);
    }
}

fn tool(name: &'static str, arguments: Value) -> CallToolRequestParams {
    CallToolRequestParams::new(name).with_arguments(serde_json::from_value(arguments).unwrap())
}

#[tokio::test]
async fn rmcp() {
    let cluster = Cluster::of_two().await;
    let (tenant, proxy) = (cluster.full_tenant("acme").await, Proxy::start(&cluster, None).await);
    // rmcp has no client for the legacy transport.
    for (transport, revision) in matrix(true).into_iter().filter(|(name, _)| *name != "sse") {
        println!("{transport} {revision}");
        let version: ProtocolVersion = serde_json::from_value(json!(revision)).unwrap();
        let lifecycle = match revision {
            STATELESS => {
                ClientLifecycleMode::Discover { preferred_versions: vec![version.clone()] }
            }
            _ => ClientLifecycleMode::Initialize,
        };
        let (progress, mut steps) = mpsc::unbounded_channel();
        let handler = Handler { version: version.clone(), progress };
        let client = if transport == "http" {
            let config =
                StreamableHttpClientTransportConfig::with_uri(format!("{}/mcp", proxy.url));
            let http =
                StreamableHttpClientTransport::with_client(http(), config.auth_header(&tenant.key));
            handler.serve_with_lifecycle(http, lifecycle).await.unwrap()
        } else {
            let mut command = cluster.command_as(&tenant, &["stdio"]);
            command.env("GEOMCP_URL", &proxy.url);
            handler
                .serve_with_lifecycle(TokioChildProcess::new(command).unwrap(), lifecycle)
                .await
                .unwrap()
        };
        assert_eq!(client.peer_info().unwrap().protocol_version, version);
        assert!(client.list_all_tools().await.unwrap().iter().any(|tool| tool.name == "search"));
        let product = tool("calculate", json!({ "a": 6, "b": 7, "op": "multiply" }));
        let product = json!(client.call_tool(product).await.unwrap());
        assert!(product["content"][0]["text"].as_str().unwrap().contains("42"), "{product}");

        let endless = CallToolRequest::new(tool("demo_progress", json!({ "steps": 1000 })));
        let endless = ClientRequest::CallToolRequest(endless);
        let call = client.send_cancellable_request(endless, PeerRequestOptions::no_options()).await;
        assert_eq!((steps.recv().await, steps.recv().await), (Some(1.0), Some(2.0)));
        call.unwrap().cancel(None).await.unwrap();
        cluster.until_calls_in_flight(0).await;
        client.cancel().await.unwrap();
    }
}
