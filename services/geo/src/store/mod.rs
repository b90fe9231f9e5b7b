//! The write path. Every statement goes through the tenant's views.

mod delete;
pub mod templates;
mod upsert;

pub use delete::{Deletion, delete};
pub use upsert::{Written, record_import, upsert};
