//! Deploys, overload, long runs and oversized input. The ignored tests are measurements, which
//! `docs/faults.md` and `docs/limits.md` report.

mod failover_time;
mod overload;
mod oversized;
mod rolling;
mod soak;
mod throttle;
