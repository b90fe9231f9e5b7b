use std::sync::{Arc, Mutex};

use axum::{Json, Router, routing::get};
use geomcp::dev::free_port;
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, EncodingKey, Header, encode, jwk::Jwk};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::ping;
use crate::support::{Cluster, Events, Mcp, Node, eventually, http, node, output_of};

/// An edge that trusts `issuers`, which is TOML.
async fn edge_trusting(cluster: &Cluster, issuers: &str) -> Node {
    let mut edge = Node::new(&["edge"], cluster.dir.path(), &cluster.base.env);
    edge.env.insert("GEOMCP_EDGE__PUBLIC_URL".into(), edge.url.clone());
    edge.env.insert("GEOMCP_OAUTH__ISSUERS".into(), issuers.into());
    edge.start().await;
    edge
}

#[tokio::test]
async fn the_typescript_client_signs_in_with_a_real_provider_and_refreshes_in_its_session() {
    let cluster = Cluster::start().await;
    let tenant = cluster.tenant("acme").await;
    cluster.insert_numbered(&tenant, 3).await;
    let issuer = format!("http://127.0.0.1:{}", free_port().unwrap());
    let issuers = format!(r#"[{{url="{issuer}", tenants=["acme"], tenant_claim="tenant"}}]"#);
    let edge = edge_trusting(&cluster, &issuers).await;
    let said = output_of(node("oauth.mjs", &edge.url, &tenant).env("TEST_ISSUER", &issuer)).await;
    let said: Value = serde_json::from_str(said.lines().last().unwrap()).unwrap();
    assert_eq!(
        said,
        json!({ "totals": [3, 3], "logins": 1, "isRefreshed": true, "isSameSession": true })
    );
    let is_counted = async || {
        let usage = cluster.json(&["usage"]).await;
        usage[0]["principal"] == format!("{issuer}#analyst")
    };
    eventually("usage names the user", is_counted).await;
}

struct Signer {
    id: &'static str,
    key: EncodingKey,
}

impl Signer {
    fn new(id: &'static str) -> Self {
        let pair = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        Self { id, key: EncodingKey::from_ec_der(&pair.serialize_der()) }
    }

    fn public(&self) -> Value {
        let mut jwk = Jwk::from_encoding_key(&self.key, Algorithm::ES256).unwrap();
        jwk.common.key_id = Some(self.id.into());
        json!(jwk)
    }

    fn sign(&self, claims: &Value) -> String {
        let header = Header { kid: Some(self.id.into()), ..Header::new(Algorithm::ES256) };
        encode(&header, claims, &self.key).unwrap()
    }
}

#[derive(Default)]
struct Published {
    keys: Vec<Value>,
    fetches: u32,
}

/// An issuer that only publishes keys, and is found by RFC 8414.
async fn serve_issuer(published: Arc<Mutex<Published>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let metadata = Json(json!({ "issuer": url, "jwks_uri": format!("{url}/keys") }));
    let keys = async move || {
        let mut published = published.lock().unwrap();
        published.fetches += 1;
        Json(json!({ "keys": published.keys }))
    };
    let routes = Router::new().route("/.well-known/oauth-authorization-server", get(metadata));
    tokio::spawn(axum::serve(listener, routes.route("/keys", get(keys))).into_future());
    url
}

#[tokio::test]
async fn a_token_is_checked_in_every_part_and_its_keys_can_rotate() {
    let cluster = Cluster::start().await;
    for name in ["acme", "other"] {
        cluster.tenant(name).await;
    }
    let (signer, published) = (Signer::new("first"), Arc::new(Mutex::new(Published::default())));
    published.lock().unwrap().keys = vec![json!({ "kty": "unheard-of" }), signer.public()];
    let issuer = serve_issuer(published.clone()).await;
    let issuers = format!(r#"[{{url="{issuer}", tenants=["acme", "gone"], tenant_claim="org"}}]"#);
    let edge = edge_trusting(&cluster, &issuers).await;
    let now = Timestamp::now().as_second();
    let valid = json!({
        "iss": issuer, "sub": "analyst", "aud": format!("{}/mcp", edge.url), "exp": now + 600,
        "scope": "openid query", "org": "acme",
    });
    let with = |claim: &str, value: Value| {
        let mut claims = valid.as_object().unwrap().clone();
        claims.insert(claim.into(), value);
        claims.retain(|_, value| !value.is_null());
        signer.sign(&claims.into())
    };
    let client = |token: &str| Mcp::new(&edge.url, token);
    let payload = signer.sign(&valid).split('.').nth(1).unwrap().to_owned();
    let shared_secret = EncodingKey::from_secret(signer.public().to_string().as_bytes()).unwrap();

    for (token, status, cause) in [
        (signer.sign(&valid), 200, "result"),
        (with("iss", json!("https://elsewhere.example")), 401, "issuer is not trusted"),
        (with("aud", json!("https://elsewhere.example/mcp")), 401, "audience"),
        (with("aud", Value::Null), 401, "needs the claims"),
        (with("exp", json!(now - 60)), 401, "expired"),
        (with("exp", Value::Null), 401, "needs the claims"),
        (with("nbf", json!(now + 300)), 401, "not valid yet"),
        (with("sub", Value::Null), 401, "needs the claims"),
        (with("org", json!("other")), 401, "may not vouch"),
        (with("org", json!("gone")), 401, "does not exist"),
        (with("org", Value::Null), 401, "names a tenant"),
        (with("scope", json!("openid ingest")), 403, "scope `query`"),
        (Signer::new("first").sign(&valid), 401, "signature is wrong"),
        (encode(&Header::new(Algorithm::HS256), &valid, &shared_secret).unwrap(), 401, "algorithm"),
        (format!("eyJhbGciOiJub25lIn0.{payload}."), 401, "algorithm"),
    ] {
        let response = client(&token).send(1, "ping", json!({})).await;
        let (actual, body) = (response.status(), response.text().await.unwrap());
        assert!(actual == status && body.contains(cause), "{cause}: {actual} {body}");
    }
    assert_eq!(published.lock().unwrap().fetches, 1);

    // Fault 18: a session belongs to the user, whichever token they hold.
    let session = client(&signer.sign(&valid)).initialized().await;
    let holding = |token: String| {
        let mut holder = session.clone();
        holder.key = token;
        holder
    };
    assert_eq!(ping(&holding(with("sub", json!("colleague")))).await, 404);
    let expiring = holding(with("exp", json!(Timestamp::now().as_second())));
    Events::of(expiring.get(None).await).rest().await;

    let successor = Signer::new("second");
    published.lock().unwrap().keys = vec![successor.public()];
    assert_eq!(ping(&holding(successor.sign(&valid))).await, 200);
    assert_eq!(ping(&client(&with("jti", json!("unseen")))).await, 401);
    let fetches = published.lock().unwrap().fetches;
    let made_up = vec![client(&Signer::new("made-up").sign(&valid)); 50].into_iter();
    let statuses = futures::future::join_all(made_up.map(async |client| ping(&client).await)).await;
    assert!(statuses.iter().all(|status| *status == 401));
    assert!(published.lock().unwrap().fetches <= fetches + 3);

    cluster.succeed(&["tenant", "suspend", "acme"]).await;
    let user = client(&successor.sign(&valid));
    eventually("the user is refused", async || ping(&user).await == 403).await;
}

/// Fault 19.
#[tokio::test]
async fn the_401_points_at_metadata_whose_resource_is_the_public_url() {
    let public = "https://mcp.example.com/geo";
    let issuers = r#"[{url="https://login.example.com", tenants=["acme"]}]"#;
    let builder = Cluster::with().env("GEOMCP_EDGE__PUBLIC_URL", public);
    let cluster = builder.env("GEOMCP_OAUTH__ISSUERS", issuers).start().await;
    let path = "/.well-known/oauth-protected-resource";
    for (method, endpoint) in [(Method::POST, "/mcp"), (Method::GET, "/mcp"), (Method::GET, "/sse")]
    {
        let response =
            http().request(method, format!("{}{endpoint}", cluster.base.url)).send().await.unwrap();
        let challenge = format!(
            r#"Bearer realm="geomcp", scope="query", resource_metadata="{public}{path}/mcp""#
        );
        assert_eq!(
            (response.status().as_u16(), &response.headers()["www-authenticate"]),
            (401, &challenge.parse().unwrap())
        );
    }
    for suffix in ["", "/mcp", "/geo/mcp"] {
        let request = http().get(format!("{}{path}{suffix}", cluster.base.url));
        let response = request.header("origin", "https://app.example").send().await.unwrap();
        assert_eq!(response.headers()["access-control-allow-origin"], "*");
        let metadata: Value = response.json().await.unwrap();
        assert_eq!(metadata["resource"], format!("{public}/mcp"));
        assert_eq!(metadata["authorization_servers"], json!(["https://login.example.com"]));
    }
}
