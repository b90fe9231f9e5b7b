use sqlx::{Connection, PgConnection, migrate::MigrateError};

use crate::Settings;

/// Applies the migrations that the database lacks. Several processes may do so at once.
pub async fn migrate(settings: &Settings) -> Result<(), MigrateError> {
    let mut connection = PgConnection::connect(&settings.url).await?;
    sqlx::migrate!("../../migrations").run(&mut connection).await?;
    Ok(connection.close().await?)
}
