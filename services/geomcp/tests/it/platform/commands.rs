//! The operator's commands, and the gRPC API behind them.

use futures::{StreamExt, stream};
use geomcp_wire::control::{
    ListTenantsRequest, ResolveRequest, credential_service_client::CredentialServiceClient,
    operator_service_client::OperatorServiceClient, resolve_request::Subject,
};
use serde_json::json;
use tonic::{Code, Request, transport::Channel};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tonic_reflection::pb::v1::{
    ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
    server_reflection_request::MessageRequest,
};

use super::failure_of;
use crate::support::{Cluster, eventually};

#[tokio::test]
async fn a_plan_changes_only_where_it_is_told_to() {
    let cluster = Cluster::start().await;
    let tenant = cluster.tenant_with("acme", &["--rate", "1000/15m", "--log-bytes", "2MiB"]).await;
    cluster.insert_numbered(&tenant, 7).await;
    let client = cluster.client(&tenant);
    assert!(!client.result("tools/list", json!({})).await.to_string().contains("calculate"));

    let update = ["tenant", "update", "acme", "--sessions", "5", "--toolsets", "geo,calculator"];
    let plan = cluster.json(&update).await["plan"].take();
    let fields = ["requests", "window_seconds", "log_bytes", "sessions", "concurrent_calls"];
    assert_eq!(fields.map(|field| plan[field].as_u64().unwrap()), [1000, 900, 2 << 20, 5, 100]);
    let is_listed =
        async || client.result("tools/list", json!({})).await.to_string().contains("calculate");
    eventually("the new toolset", is_listed).await;

    let raised =
        cluster.json(&["tenant", "update", "acme", "--unlimited", "--sessions", "9"]).await;
    assert_eq!(
        (&raised["plan"]["requests"], &raised["plan"]["sessions"]),
        (&json!(1e9 as u64), &json!(9))
    );
    assert_eq!(raised["plan"]["event_retention_days"], 0);
    assert_eq!(cluster.json(&["tenant", "show", "acme"]).await["stored_events"], 7);
    cluster.succeed(&["tenant", "suspend", "acme"]).await;
    let table = cluster.succeed(&["tenant", "list"]).await;
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().take(3).collect();
    assert_eq!(row, ["acme", "suspended", "geo,calculator"], "{table}");

    for (arguments, cause) in [
        ("tenant update acme", "nothing to change"),
        ("tenant update nobody --sessions 1", "no tenant nobody"),
        ("tenant update acme --rate 0/1m", "`requests` must be from 1"),
        ("tenant update acme --rate 100", "like 1000/15m"),
        ("tenant update acme --result-bytes 1MB", "`result_bytes` must be from"),
        ("tenant delete acme", "add --yes"),
        ("key create --tenant acme --scopes admin", "no scope `admin`"),
        ("key create --tenant acme --expires 2020-01-01", "in the past"),
        ("key create --tenant acme --expires soon", "a duration such as"),
        ("key revoke 17", "no key with that id"),
        ("usage --tenant nobody", "no tenant nobody"),
    ] {
        let said = failure_of(&cluster, &arguments.split(' ').collect::<Vec<_>>()).await;
        assert!(said.contains(cause), "{arguments}: {said}");
    }
}

fn bearing<T>(token: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    request
}

#[tokio::test]
async fn each_grpc_service_admits_only_its_own_callers() {
    let cluster = Cluster::with().env("GEOMCP_CONTROL__SERVICE_TOKEN", "service").start().await;
    let tenant = cluster.tenant("acme").await;
    let channel = Channel::from_shared(cluster.base.url.clone()).unwrap().connect_lazy();

    let health = HealthClient::new(channel.clone()).check(HealthCheckRequest::default()).await;
    assert_eq!(health.unwrap().into_inner().status().as_str_name(), "SERVING");
    let message_request =
        Some(MessageRequest::FileContainingSymbol("geomcp.control.v1.OperatorService".into()));
    let asked = stream::iter([ServerReflectionRequest { message_request, host: String::new() }]);
    let answers = ServerReflectionClient::new(channel.clone()).server_reflection_info(asked).await;
    let described = answers.unwrap().into_inner().next().await.unwrap().unwrap();
    assert!(format!("{described:?}").contains("FileDescriptorResponse"));

    let (mut operator, mut credentials) =
        (OperatorServiceClient::new(channel.clone()), CredentialServiceClient::new(channel));
    for (token, may_operate, may_resolve) in [
        ("operator", true, false),
        ("service", false, true),
        (&tenant.key, false, false),
        ("", false, false),
    ] {
        let listed = operator.list_tenants(bearing(token, ListTenantsRequest::default())).await;
        let subject = Some(Subject::Tenant("acme".into()));
        let resolved = credentials.resolve(bearing(token, ResolveRequest { subject })).await;
        assert_eq!((listed.is_ok(), resolved.is_ok()), (may_operate, may_resolve), "{token}");
    }

    // This process also runs edge, so its address is the public one.
    let mut proxied = bearing("operator", ListTenantsRequest::default());
    proxied.metadata_mut().insert("x-forwarded-for", "192.0.2.1".parse().unwrap());
    assert_eq!(operator.list_tenants(proxied).await.unwrap_err().code(), Code::PermissionDenied);
}
