use std::path::Path;

use geomcp_auth::KeyDigest;
use serde_json::json;
use sqlx::{Connection, PgConnection, migrate::Migrator};

use super::import;
use crate::support::{Cluster, Tenant};

#[tokio::test]
async fn tenants_and_keys_of_0_1_get_the_plans_and_scopes_of_new_ones() {
    let mut cluster = Cluster::start().await;
    sqlx::query("CREATE DATABASE released").execute(&mut cluster.sql().await).await.unwrap();
    let url = cluster.base.env.get_mut("GEOMCP_DATABASE__URL").unwrap();
    *url = format!("{}/released", url.rsplit_once('/').unwrap().0);
    let mut db = PgConnection::connect(url).await.unwrap();
    let migrations = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../migrations");
    Migrator::new(migrations).await.unwrap().run_to(3, &mut db).await.unwrap();
    let fill = sqlx::query(
        "WITH made AS (INSERT INTO tenants VALUES ('plain', '{geo}', 40000), ('large', '{geo}', 340000)),
              stored AS (INSERT INTO geo_events (tenant, event_type, occurred_at) VALUES ('plain', 'flood', now()))
         INSERT INTO api_keys (tenant, digest) VALUES ('plain', $1)",
    );
    fill.bind(KeyDigest::of("gmk_old").0).execute(&mut db).await.unwrap();

    cluster.base.kill().await;
    cluster.succeed(&["migrate"]).await;
    cluster.base.start().await;
    let tenant = Tenant { name: "plain".into(), key: "gmk_old".into(), key_id: String::new() };
    assert_eq!(import(&cluster, &tenant, 0..2).await.status(), 200);
    assert_eq!(cluster.client(&tenant).call("aggregate", json!({})).await["total"], 3);
    for (old, create) in [("plain", &["new"][..]), ("large", &["new-large", "--unlimited"])] {
        let new = cluster.json(&[&["tenant", "create"], create].concat()).await;
        assert_eq!(cluster.json(&["tenant", "show", old]).await["tenant"]["plan"], new["plan"]);
    }
}
