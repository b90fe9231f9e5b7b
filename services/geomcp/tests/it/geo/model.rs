//! Events in memory, and what the tools must say of them. It shares no code with the product.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

pub const SEVERITIES: [&str; 3] = ["info", "warning", "critical"];

#[derive(Clone, Debug, Serialize)]
pub struct Event {
    pub source: &'static str,
    /// Unique among a test's events.
    pub external_id: String,
    pub region: Option<&'static str>,
    pub event_type: &'static str,
    pub severity: &'static str,
    pub occurred_at: Timestamp,
    pub ends_at: Option<Timestamp>,
    pub lat: Option<f64>,
    pub lon: Option<f64>,
    pub title: Option<String>,
    pub payload: Value,
    /// The words of its title and payload, folded.
    #[serde(skip)]
    pub words: Vec<&'static str>,
}

impl Event {
    pub fn rank(&self) -> usize {
        SEVERITIES.iter().position(|severity| *severity == self.severity).unwrap()
    }

    pub fn number(&self, field: &str) -> Option<f64> {
        self.payload[field].as_f64()
    }

    /// By the angle between unit vectors, where the product uses haversines.
    pub fn distance_km(&self, (lat, lon): (f64, f64)) -> Option<f64> {
        let vector = |lat: f64, lon: f64| {
            let (lat, lon) = (lat.to_radians(), lon.to_radians());
            [lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()]
        };
        let (a, b) = (vector(lat, lon), vector(self.lat?, self.lon?));
        let length = |sign: f64| (0..3).map(|i| (a[i] + sign * b[i]).powi(2)).sum::<f64>().sqrt();
        Some(2.0 * length(-1.0).atan2(length(1.0)) * 6371.0088)
    }

    pub fn is_in_box(&self, [west, south, east, north]: [f64; 4]) -> bool {
        let Some((lat, lon)) = self.lat.zip(self.lon) else { return false };
        let east = if east < west { east + 360.0 } else { east };
        let turns = [-360.0, 0.0, 360.0];
        (south..=north).contains(&lat)
            && turns.iter().any(|turn| (west..=east).contains(&(lon + turn)))
    }
}

pub type Test = Box<dyn Fn(&Event) -> bool + Send + Sync>;

/// Filter arguments, with the test that each stands for.
pub struct Query {
    pub arguments: Value,
    tests: Vec<Test>,
}

impl Query {
    pub fn everything() -> Self {
        Self { arguments: json!({}), tests: Vec::new() }
    }

    pub fn add(&mut self, arguments: Value, test: impl Fn(&Event) -> bool + Send + Sync + 'static) {
        self.arguments = self.with(arguments);
        self.tests.push(Box::new(test));
    }

    /// Its arguments and some more.
    pub fn with(&self, more: Value) -> Value {
        merged(&self.arguments, more)
    }

    pub fn matches<'a>(&self, events: &'a [Event]) -> Vec<&'a Event> {
        events.iter().filter(|event| self.tests.iter().all(|test| test(event))).collect()
    }
}

pub fn merged(object: &Value, more: Value) -> Value {
    let mut all = object.as_object().unwrap().clone();
    all.extend(more.as_object().unwrap().clone());
    all.into()
}

pub fn keys<'a>(events: impl IntoIterator<Item = &'a Event>) -> BTreeSet<String> {
    events.into_iter().map(|event| event.external_id.clone()).collect()
}

/// The keys of events that a tool returned, none of which may come twice.
pub fn returned_keys(results: &[Value]) -> BTreeSet<String> {
    let keys: BTreeSet<_> =
        results.iter().map(|event| event["external_id"].as_str().unwrap().to_owned()).collect();
    assert_eq!(keys.len(), results.len(), "an event came twice");
    keys
}
