//! The role that keeps tenants and keys.
