use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// `google.protobuf.Timestamp`, which is RFC 3339 text in JSON.
#[derive(Clone, Copy, PartialEq, Eq, Hash, prost::Message, Serialize, Deserialize)]
#[serde(from = "Timestamp", into = "Timestamp")]
pub struct Time {
    #[prost(int64, tag = "1")]
    seconds: i64,
    #[prost(int32, tag = "2")]
    nanos: i32,
}

impl From<Timestamp> for Time {
    fn from(time: Timestamp) -> Self {
        Self { seconds: time.as_second(), nanos: time.subsec_nanosecond() }
    }
}

impl From<Time> for Timestamp {
    fn from(Time { seconds, nanos }: Time) -> Self {
        Self::new(seconds, nanos).unwrap_or(if seconds < 0 { Self::MIN } else { Self::MAX })
    }
}
