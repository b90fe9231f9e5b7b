//! The GEO event model, its filters and its SQL.

pub mod event;
pub mod region;
