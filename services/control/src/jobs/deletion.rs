//! Removes the data of the tenants that are marked for deletion, and then the tenants.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, query, query_scalar};

use super::{report, retention::audit_before};
use crate::{Control, Result};

/// Lets the calls that were running, and the notices of the deleted events, finish writing.
const SETTLE_TIME: Duration = Duration::from_secs(2);

pub async fn finish(control: &Control) -> Result<()> {
    let marked = query_scalar::<_, String>("SELECT name FROM tenants WHERE deleting");
    let marked: Result<_> = control.db.run(async |db| Ok(marked.fetch_all(db).await?)).await;
    for tenant in marked? {
        remove(control, &tenant).await.unwrap_or_else(|error| report("deletion", error));
    }
    Ok(())
}

/// Every step checks the mark, because another control may have finished and the name been reused.
async fn remove(control: &Control, tenant: &str) -> Result<()> {
    let is_marked = || async {
        let marked = query("SELECT FROM tenants WHERE name = $1 AND deleting").bind(tenant);
        control.execute(marked).await.map(|rows| rows > 0)
    };
    if is_marked().await? {
        control.bus.purge_tenant(tenant).await?;
    }
    // The tables that may be too large for the cascade's one statement.
    for table in ["geo_events", "usage_hours", "receipts"] {
        let delete = format!(
            "DELETE FROM {table} WHERE ctid = ANY (ARRAY(SELECT ctid FROM {table}
                WHERE tenant = (SELECT name FROM tenants WHERE name = $1 AND deleting)
                LIMIT $2 FOR UPDATE SKIP LOCKED))"
        );
        control.delete_all(|| query(AssertSqlSafe(delete.as_str())).bind(tenant)).await?;
    }
    tokio::time::sleep(SETTLE_TIME).await;
    let now = Timestamp::now();
    if is_marked().await? {
        control.bus.purge_tenant(tenant).await?;
        audit_before(control, tenant, now).await?;
        control
            .execute(query("DELETE FROM tenants WHERE name = $1 AND deleting").bind(tenant))
            .await?;
        tracing::info!(tenant, "a tenant and its data are gone");
    }
    Ok(())
}
