//! Three NATS servers, three edges, three workers, Postgres, control with ingest, and nginx.

use futures::future::join_all;
use jiff::Timestamp;

use crate::support::{Cluster, Link, Node, Proxy, Tenant};

/// Each tenant has events numbered from 1, newest first, with its name as their title.
pub const EVENTS: u64 = 30_000;
/// Two pages.
pub const SHORT_EXPORT: u64 = 600;

pub struct Stack {
    pub edges: Vec<LinkedNode>,
    pub workers: Vec<LinkedNode>,
    pub entrance: Entrance,
    _proxy: Proxy,
    pub cluster: Cluster,
}

pub struct LinkedNode {
    pub node: Node,
    /// Carries all its connections to NATS.
    pub link: Link,
}

/// What clients know of the stack.
pub struct Entrance {
    pub url: String,
    pub ingest_url: String,
    pub link: Link,
    /// Each with the time of its newest event.
    pub tenants: Vec<(Tenant, Timestamp)>,
}

impl Stack {
    pub async fn start() -> Self {
        let mut cluster = Cluster::with()
            .three_nats_servers()
            .without_nats_discovery()
            .edges(3)
            .workers(3)
            .env("GEOMCP_WORKER__TOOLSETS", r#"["geo","calculator","conformance","faults"]"#)
            .env("GEOMCP_DRAIN_DELAY", "1s")
            .start()
            .await;
        let tenants = vec![fill(&cluster, "acme").await, fill(&cluster, "zenith").await];
        let (proxy, link) = (Proxy::start(&cluster, None).await, Link::default());
        let (url, ingest_url) = (link.to(&proxy.url).await, link.to(&cluster.base.url).await);
        Self {
            edges: join_all(cluster.edges.drain(..).map(LinkedNode::new)).await,
            workers: join_all(cluster.workers.drain(..).map(LinkedNode::new)).await,
            entrance: Entrance { url, ingest_url, link, tenants },
            _proxy: proxy,
            cluster,
        }
    }
}

async fn fill(cluster: &Cluster, name: &str) -> (Tenant, Timestamp) {
    let flags = ["--unlimited", "--toolsets", "geo,calculator,conformance,faults"];
    let tenant = cluster.tenant_with(name, &flags).await;
    let newest = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    let insert = sqlx::query(
        "INSERT INTO geo_events (tenant, title, region, event_type, severity, occurred_at, payload)
         SELECT $1, $1, 'JP', 'earthquake', 'info', to_timestamp($2 + 1 - n), json_build_object('n', n)
         FROM generate_series(1, $3) n",
    );
    let insert = insert.bind(name).bind(newest.as_second()).bind(EVENTS as i64);
    insert.execute(&mut cluster.sql().await).await.unwrap();
    (tenant, newest)
}

impl LinkedNode {
    async fn new(mut node: Node) -> Self {
        let (link, urls) = (Link::default(), node.env.get_mut("GEOMCP_NATS__URL").unwrap());
        *urls = join_all(urls.split(',').map(|url| link.to(url))).await.join(",");
        node.kill().await;
        node.start().await;
        Self { node, link }
    }
}
