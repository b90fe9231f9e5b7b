use std::sync::LazyLock;

use opentelemetry::{
    KeyValue,
    metrics::{Counter, Histogram, Meter},
};

/// The MCP conventions' boundaries, and four below them, where most calls end.
const SECONDS: [f64; 18] = [
    0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0,
    120.0, 300.0,
];

/// An instrument that is made before the exporters have started stays silent.
pub fn meter() -> Meter {
    opentelemetry::global::meter("geomcp")
}

pub fn counter(name: &'static str, description: &'static str) -> Counter<u64> {
    meter().u64_counter(name).with_description(description).build()
}

/// A histogram of seconds.
pub fn timer(name: &'static str, description: &'static str) -> Histogram<f64> {
    let meter = meter();
    let histogram = meter.f64_histogram(name).with_description(description);
    histogram.with_unit("s").with_boundaries(SECONDS.into()).build()
}

pub fn count_lookup(cache: &'static str, is_hit: bool) {
    static LOOKUPS: LazyLock<Counter<u64>> =
        LazyLock::new(|| counter("geomcp.cache.lookups", "Lookups in a process's own caches"));
    let result = if is_hit { "hit" } else { "miss" };
    LOOKUPS.add(1, &[KeyValue::new("cache", cache), KeyValue::new("result", result)]);
}
