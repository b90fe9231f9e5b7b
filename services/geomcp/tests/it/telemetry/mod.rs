//! Traces, metrics and logs, and the probe that `helm test` runs.

mod collector;
mod probe;
mod prometheus;
mod traces;
