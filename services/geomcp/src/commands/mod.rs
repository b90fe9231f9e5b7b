//! The commands that are clients of a running service.

pub mod call;
pub mod operator;
pub mod stdio;
