use sqlx::{Connection, Executor, PgConnection, postgres::PgConnectOptions};

use crate::support::Cluster;

const EVENTS: &str = "
    INSERT INTO geo_events (tenant, source, region, event_type, severity, occurred_at, lat, lon)
    SELECT (ARRAY['one', 'other'])[1 + n % 2], 's' || n % 3, (ARRAY['JP', 'US', NULL])[1 + n % 7 % 3],
           't' || n % 5, (enum_range(NULL::severity))[1 + n % 11 % 3],
           '2024-02-28Z'::timestamptz + n * interval '97 seconds', nullif(n % 13, 0), nullif(n % 13, 0)
    FROM generate_series(1, 3000) AS n";

async fn rollups(connection: &mut PgConnection) -> Vec<String> {
    let rows = "SELECT r::text FROM geo_rollups AS r ORDER BY 1";
    sqlx::query_scalar(rows).fetch_all(connection).await.unwrap()
}

#[tokio::test]
async fn events_stored_by_the_first_release_get_the_rollups_that_new_ones_do() {
    let cluster = Cluster::start().await;
    cluster.sql().await.execute("CREATE DATABASE earlier").await.unwrap();
    let options: PgConnectOptions = cluster.db_settings().url.parse().unwrap();
    let mut sql = PgConnection::connect_with(&options.database("earlier")).await.unwrap();
    let migrations = sqlx::migrate!("../../migrations");
    migrations.run_to(3, &mut sql).await.unwrap();
    let tenants = "INSERT INTO tenants (name, toolsets, result_bytes)
                   VALUES ('one', '{geo}', 40000), ('other', '{geo}', 40000)";
    sql.execute(tenants).await.unwrap();
    sql.execute(EVENTS).await.unwrap();
    let before = rollups(&mut sql).await;

    migrations.run(&mut sql).await.unwrap();
    let migrated = rollups(&mut sql).await;
    sql.execute("TRUNCATE geo_events").await.unwrap();
    sql.execute(EVENTS).await.unwrap();
    assert!(migrated.len() > before.len());
    assert!(migrated == rollups(&mut sql).await);
}
