use std::time::Duration;

use sqlx::{
    Connection, PgConnection,
    migrate::{MigrateError, Migrator},
    postgres::PgConnectOptions,
};

use crate::Settings;

const CHECK_EVERY: Duration = Duration::from_secs(1);
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);

fn migrations() -> Migrator {
    sqlx::migrate!("../../migrations")
}

/// Applies the migrations that the database lacks. Several processes may do so at once.
pub async fn migrate(settings: &Settings) -> Result<(), MigrateError> {
    let mut connection = PgConnection::connect(&settings.url).await?;
    // After a rollback the database has migrations that this build does not know.
    migrations().set_ignore_missing(true).run(&mut connection).await?;
    Ok(connection.close().await?)
}

/// Waits until the database has every migration of this build. It may have later ones too.
pub async fn until_migrated(settings: &Settings) -> Result<(), sqlx::Error> {
    let options = settings.url.parse()?;
    loop {
        let cause = match tokio::time::timeout(CHECK_TIMEOUT, first_missing(&options)).await {
            Ok(Ok(None)) => return Ok(()),
            Ok(Ok(Some(version))) => format!("it lacks migration {version}; run `geomcp migrate`"),
            Ok(Err(error)) => error.to_string(),
            Err(silence) => silence.to_string(),
        };
        tracing::warn!(cause, "waiting for Postgres");
        tokio::time::sleep(CHECK_EVERY).await;
    }
}

async fn first_missing(options: &PgConnectOptions) -> Result<Option<i64>, sqlx::Error> {
    const NO_SUCH_TABLE: &str = "42P01";

    let mut connection = PgConnection::connect_with(options).await?;
    let query = sqlx::query_scalar("SELECT version FROM _sqlx_migrations WHERE success");
    let applied: Vec<i64> = match query.fetch_all(&mut connection).await {
        Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some(NO_SUCH_TABLE) => {
            Vec::new()
        }
        applied => applied?,
    };
    connection.close().await?;
    Ok(migrations().iter().map(|known| known.version).find(|version| !applied.contains(version)))
}
