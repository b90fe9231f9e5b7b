//! The console and the MCP App in Chromium. The steps are in `tests/clients/browser`.

use reqwest::{
    StatusCode,
    header::{CONTENT_SECURITY_POLICY, ETAG, IF_NONE_MATCH},
};
use tokio::process::Command;

use crate::support::{Cluster, Proxy, STATELESS, Tenant, http, node, output_of};

pub fn script(name: &str, url: &str, tenant: &Tenant) -> Command {
    node(&format!("browser/{name}.mjs"), url, tenant)
}

/// A tenant whose key has every scope.
async fn owner(cluster: &Cluster) -> Tenant {
    cluster.tenant("acme").await;
    cluster.key_with("acme", &["--scopes", "query,ingest,manage"]).await
}

#[tokio::test]
async fn a_tenant_works_in_the_console_behind_a_public_name_and_a_prefix() {
    const PUBLIC_URL: &str = "http://geo.example.test/maps";
    let cluster = Cluster::with().env("GEOMCP_EDGE__PUBLIC_URL", PUBLIC_URL).start().await;
    let tenant = owner(&cluster).await;
    let proxy = Proxy::with(&cluster, "/maps", "proxy_http_version 1.1;").await;
    output_of(script("journey", &proxy.url, &tenant).env("TEST_PUBLIC_URL", PUBLIC_URL)).await;
}

#[tokio::test]
async fn markup_stays_text_in_the_console() {
    let cluster = Cluster::start().await;
    output_of(&mut script("markup", &cluster.base.url, &owner(&cluster).await)).await;
}

#[tokio::test]
async fn the_map_counts_a_crowd_exactly() {
    let cluster = Cluster::start().await;
    let tenant = owner(&cluster).await;
    // Whole degrees put many events on the edges of cells, the poles and the antimeridian.
    let insert = "INSERT INTO geo_events (tenant, event_type, severity, occurred_at, lat, lon)
        SELECT 'acme', 'dot', (enum_range(NULL::severity))[CASE WHEN n % 97 < 2 THEN 2 + n % 97 ELSE 1 END],
               '2024-01-01Z'::timestamptz + n * interval '1 minute',
               CASE WHEN n % 9 = 0 THEN n % 181 - 90 ELSE 20 + n % 41 END,
               CASE WHEN n % 9 = 0 THEN n % 361 - 180 ELSE n % 59 END
        FROM generate_series(1, 51000) AS n";
    sqlx::query(insert).execute(&mut cluster.sql().await).await.unwrap();
    output_of(&mut script("crowd", &cluster.base.url, &tenant)).await;
}

#[tokio::test]
async fn the_app_shows_results_through_the_official_bridge() {
    let cluster = Cluster::start().await;
    let tenant = cluster.tenant("acme").await;
    output_of(
        script("app", &cluster.base.url, &tenant)
            .env("TEST_SDK", "2")
            .env("TEST_REVISION", STATELESS),
    )
    .await;
}

#[tokio::test]
async fn the_console_is_revalidated_and_cannot_be_framed() {
    let cluster = Cluster::start().await;
    let request = || http().get(format!("{}/console", cluster.base.url));
    let page = request().send().await.unwrap();
    assert_eq!(page.headers()[CONTENT_SECURITY_POLICY], "frame-ancestors 'none'");
    let tag = page.headers()[ETAG].to_str().unwrap();
    for (held, status) in [(tag, StatusCode::NOT_MODIFIED), ("\"older\"", StatusCode::OK)] {
        assert_eq!(request().header(IF_NONE_MATCH, held).send().await.unwrap().status(), status);
    }
}
