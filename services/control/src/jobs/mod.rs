//! Control's background work. Any number of controls can do it side by side.

mod activity;
mod deletion;
mod retention;

use std::{sync::Arc, time::Duration};

use sqlx::{Postgres, postgres::PgArguments, query::Query};
use tokio::time::{sleep, timeout};

use crate::{Control, Error, Result};

const RETRY_PAUSE: Duration = Duration::from_secs(1);
const SWEEP_EVERY: Duration = Duration::from_secs(60);
/// A statement deletes this many rows, so that none nears its timeout.
const DELETE_BATCH: i64 = 5000;

pub async fn run(control: Arc<Control>) {
    let activity = async {
        loop {
            if let Err(error) = activity::store_batches(&control).await {
                report("storing usage and audit", error);
                sleep(RETRY_PAUSE).await;
            }
        }
    };
    let deletion = async {
        loop {
            deletion::finish(&control).await.unwrap_or_else(|error| report("deletion", error));
            sleep(RETRY_PAUSE).await;
        }
    };
    let retention = async {
        loop {
            retention::sweep(&control).await.unwrap_or_else(|error| report("retention", error));
            let _ = timeout(SWEEP_EVERY, control.sweep_now.notified()).await;
        }
    };
    tokio::join!(activity, deletion, retention, control.bus.save_tally());
}

fn report(job: &str, error: Error) {
    tracing::warn!(job, error = geomcp_runtime::causes(&error), "a job failed, and will run again");
}

impl Control {
    pub(crate) async fn execute(&self, query: Query<'_, Postgres, PgArguments>) -> Result<u64> {
        self.db.run(async |db| Ok(query.execute(db).await?.rows_affected())).await
    }

    /// Repeats a deletion, whose last parameter is its batch's size, while it fills its batch.
    async fn delete_all<'q>(
        &self,
        query: impl Fn() -> Query<'q, Postgres, PgArguments>,
    ) -> Result<()> {
        while self.execute(query().bind(DELETE_BATCH)).await? == DELETE_BATCH as u64 {}
        Ok(())
    }
}
