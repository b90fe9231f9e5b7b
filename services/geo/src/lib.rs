//! The GEO event model, its filters and its SQL. See `docs/storage.md`.

pub mod aggregate;
pub mod catalog;
pub mod cursor;
pub mod dashboard;
pub mod event;
pub mod field;
pub mod filter;
pub mod lookup;
pub mod notices;
pub mod profile;
pub mod prompts;
pub mod region;
pub mod row;
pub mod sample;
pub mod search;
pub mod store;
pub mod time;
pub mod watch;

mod error;
mod rollup;
mod sql;

pub use error::{Error, Result};
