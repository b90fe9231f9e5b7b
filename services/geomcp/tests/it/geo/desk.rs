//! One tenant, with its MCP client and the plain SQL of a team's own pipeline.

use std::sync::Arc;

use reqwest::Method;
use serde_json::{Value, json};
use sqlx::PgConnection;

use super::model::{Event, merged};
use crate::support::{Cluster, Mcp, Tenant, http};

/// Gives a tenant the generated events' payload fields with other types, and extreme values.
const AWKWARD_EVENTS: &str = r#"
    INSERT INTO geo_events (tenant, source, region, event_type, occurred_at, ends_at, lat, lon, title, payload)
    SELECT $1, 'north', 'JP', 'flood', '2024-02-01Z', '2024-04-01Z', 1e-300, 1e-300, 'Pahala ridge', payload
    FROM json_array_elements('[
        {"mag": "n/a", "status": 7, "detail": "none"},
        {"mag": {"value": 5}, "status": ["reviewed"], "detail": {"depth": "deep"}},
        {"mag": 1e400, "status": false, "detail": [{"depth": 1}], "magnitude": 5},
        {"mag": "NaN", "status": {}, "detail": {"depth": -1e-400}}]') AS payload"#;

pub struct Desk {
    pub cluster: Arc<Cluster>,
    pub account: Tenant,
    pub client: Mcp,
}

impl Desk {
    /// A new tenant, beside a neighbour whose rows would break a careless query.
    pub async fn open() -> Self {
        let desk = Self::join(Arc::new(Cluster::start().await), "desk").await;
        desk.neighbour("awkward").await.execute(AWKWARD_EVENTS).await;
        desk
    }

    pub async fn neighbour(&self, name: &str) -> Self {
        Self::join(self.cluster.clone(), name).await
    }

    async fn join(cluster: Arc<Cluster>, name: &str) -> Self {
        let account = cluster.tenant(name).await;
        Self { client: cluster.client(&account), account, cluster }
    }

    pub fn tenant(&self) -> &str {
        &self.account.name
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let answer = self.client.try_call(tool, arguments.clone()).await;
        answer.unwrap_or_else(|error| panic!("{tool} {arguments}: {error}"))
    }

    pub async fn refusal(&self, tool: &str, arguments: Value) -> String {
        self.client.try_call(tool, arguments).await.unwrap_err()
    }

    pub async fn read(&self, uri: &str) -> Value {
        let resource = self.client.result("resources/read", json!({ "uri": uri })).await;
        serde_json::from_str(resource["contents"][0]["text"].as_str().unwrap()).unwrap()
    }

    pub async fn download(&self, arguments: Value) -> String {
        let link = self.call("export_events", arguments).await;
        let response = http().get(link["url"].as_str().unwrap()).send().await.unwrap();
        response.error_for_status().unwrap().text().await.unwrap()
    }

    pub async fn ingest(&self, method: Method, query: &Value, body: String) -> Value {
        let request = http().request(method, format!("{}/ingest/events", self.cluster.base.url));
        let response =
            request.bearer_auth(&self.account.key).query(query).body(body).send().await.unwrap();
        let (status, answer) = (response.status(), response.json().await.unwrap());
        assert!(status.is_success(), "{answer}");
        answer
    }

    pub async fn search_pages(&self, arguments: &Value) -> Vec<Value> {
        let mut pages = vec![self.call("search", arguments.clone()).await];
        while let Some(cursor) = pages.last().unwrap().get("next_cursor") {
            pages.push(self.call("search", merged(arguments, json!({ "cursor": cursor }))).await);
        }
        pages
    }

    pub async fn search_all(&self, arguments: &Value) -> Vec<Value> {
        let pages = self.search_pages(arguments).await;
        pages.iter().flat_map(|page| page["results"].as_array().unwrap().clone()).collect()
    }

    pub async fn connect(&self) -> PgConnection {
        self.cluster.sql().await
    }

    /// Runs a statement in which `$1` is the tenant.
    pub async fn execute(&self, statement: &'static str) {
        sqlx::query(statement)
            .bind(self.tenant())
            .execute(&mut self.connect().await)
            .await
            .unwrap();
    }

    pub async fn insert(&self, events: &[Event]) {
        self.write(&mut self.connect().await, events).await;
    }

    /// Inserts the events, or revises those that are there.
    pub async fn write(&self, connection: &mut PgConnection, events: &[Event]) {
        sqlx::query(
            "INSERT INTO geo_events (tenant, source, external_id, region, event_type, severity,
                                     occurred_at, ends_at, lat, lon, title, payload)
             SELECT $1, source, external_id, region, event_type, severity,
                    occurred_at, ends_at, lat, lon, title, payload
             FROM json_populate_recordset(NULL::geo_events, $2::json)
             ON CONFLICT (tenant, source, external_id) DO UPDATE
             SET (region, event_type, severity, occurred_at, ends_at, lat, lon, title, payload) = (
                 excluded.region, excluded.event_type, excluded.severity, excluded.occurred_at,
                 excluded.ends_at, excluded.lat, excluded.lon, excluded.title, excluded.payload)",
        )
        .bind(self.tenant())
        .bind(serde_json::to_string(events).unwrap())
        .execute(connection)
        .await
        .unwrap();
    }
}
