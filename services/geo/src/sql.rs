//! Statements put together at run time. What a caller sent reaches Postgres only through
//! [`Binds::add`], never as SQL text.

use futures::TryStreamExt;
use geomcp_db::{Planning, TenantDb};
use sqlx::{
    Arguments, AssertSqlSafe, Encode, FromRow, PgConnection, Postgres, Type, TypeInfo,
    postgres::{PgArguments, PgRow},
};

use crate::Result;

#[derive(Default)]
pub struct Binds(PgArguments);

impl Binds {
    /// Binds a value and returns its placeholder. That names the type, since prepared statements
    /// are cached by their text alone.
    pub fn add<'a, T: Encode<'a, Postgres> + Type<Postgres>>(&mut self, value: T) -> String {
        self.0.add(value).expect("bound values are small and of plain types");
        format!("${}::{}", self.0.len(), T::type_info().name())
    }

    pub fn into_statement(self, planning: Planning, text: String) -> Statement {
        Statement { text, binds: self, planning }
    }
}

pub struct Statement {
    text: String,
    binds: Binds,
    planning: Planning,
}

impl Statement {
    /// Hands over each row as it arrives.
    pub async fn for_each(
        self,
        db: &TenantDb,
        visit: &mut (dyn FnMut(PgRow) -> Result<()> + Send),
    ) -> Result<()> {
        db.run(self.planning, async move |connection: &mut PgConnection| {
            geomcp_db::note_statement(&self.text);
            let mut rows =
                sqlx::query_with(AssertSqlSafe(self.text), self.binds.0).fetch(connection);
            while let Some(row) = rows.try_next().await? {
                visit(row)?;
            }
            Ok(())
        })
        .await
    }

    pub async fn all<T: for<'r> FromRow<'r, PgRow> + Send>(self, db: &TenantDb) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.for_each(db, &mut |row| {
            all.push(T::from_row(&row)?);
            Ok(())
        })
        .await?;
        Ok(all)
    }

    pub async fn one<T: for<'r> FromRow<'r, PgRow> + Send>(self, db: &TenantDb) -> Result<T> {
        Ok(self.all(db).await?.pop().ok_or(sqlx::Error::RowNotFound)?)
    }
}

/// Joins conditions with AND.
pub fn all_of(conditions: impl IntoIterator<Item = String>) -> String {
    let conditions: Vec<_> = conditions.into_iter().collect();
    if conditions.is_empty() { "true".into() } else { conditions.join(" AND ") }
}
