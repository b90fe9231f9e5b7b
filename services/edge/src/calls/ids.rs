//! The ids that clients hand back. They locate a record only within the caller's own subjects, so
//! they need no signature: a foreign or invented one finds nothing.

use std::fmt;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use geomcp_bus::{CallId, CallLog, Position};
use geomcp_protocol::RequestId;

use crate::{Edge, client::Client};

/// A durable call, and the request that its outcome answers.
#[derive(Clone, Debug, PartialEq)]
pub struct StreamName {
    pub call: CallId,
    pub is_task: bool,
    pub request_id: RequestId,
}

impl StreamName {
    pub fn log(&self, edge: &Edge, client: &Client) -> CallLog {
        if self.is_task {
            return edge.bus.task_log(client.tenant(), &client.principal.id, &self.call);
        }
        edge.bus.request_log(client.tenant(), client.owner(), self.request_id.as_json(), &self.call)
    }

    /// Reads `NAME.REST`.
    pub fn parse_prefix(text: &str) -> Option<(Self, &str)> {
        let [kind, call, request_id, rest] = text.splitn(4, '.').collect::<Vec<_>>()[..] else {
            return None;
        };
        let request_id = BASE64_URL_SAFE_NO_PAD.decode(request_id).ok()?;
        let name = Self {
            is_task: ["call", "task"].iter().position(|known| *known == kind)? == 1,
            call: CallId::parse(call)?,
            request_id: serde_json::from_slice(&request_id).ok()?,
        };
        Some((name, rest))
    }

    pub fn event_id(&self, Position { sequence, ordinal }: Position) -> String {
        format!("{self}.{sequence}.{ordinal}")
    }

    /// The id of a response. The TypeScript client resumes even after an error, from the last id.
    pub fn last_event_id(&self) -> String {
        format!("{self}.end")
    }

    pub fn question_id(&self, key: &str) -> String {
        format!("{self}.{key}")
    }
}

impl fmt::Display for StreamName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_task { "task" } else { "call" };
        write!(
            f,
            "{kind}.{}.{}",
            self.call,
            BASE64_URL_SAFE_NO_PAD.encode(self.request_id.as_json())
        )
    }
}

/// A place in the tenant's feed of changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FeedPosition {
    pub sequence: u64,
    pub issued: i64,
}

impl fmt::Display for FeedPosition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "feed.{}.{}", self.sequence, self.issued)
    }
}

#[derive(Debug, PartialEq)]
pub enum EventId {
    Call(StreamName, Position),
    Feed(FeedPosition),
    End,
}

impl EventId {
    pub fn parse(text: &str) -> Option<Self> {
        // JetStream's sequences fit an i64, which leaves room to add to one.
        let sequence = |text: &str| u64::try_from(text.parse::<i64>().ok()?).ok();
        if let Some(rest) = text.strip_prefix("feed.") {
            let (at, issued) = rest.split_once('.')?;
            return Some(Self::Feed(FeedPosition {
                sequence: sequence(at)?,
                issued: issued.parse().ok()?,
            }));
        }
        let (name, rest) = StreamName::parse_prefix(text)?;
        if rest == "end" {
            return Some(Self::End);
        }
        let (at, ordinal) = rest.split_once('.')?;
        Some(Self::Call(name, Position { sequence: sequence(at)?, ordinal: ordinal.parse().ok()? }))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
    use serde_json::json;

    use super::*;

    #[test]
    fn an_event_id_keeps_any_request_id() {
        for id in [json!(1), json!("1"), json!("a.b\n\"é\""), json!(-7.5)] {
            let request_id = id.try_into().unwrap();
            let name = StreamName { call: CallId::generate(), is_task: false, request_id };
            let position = Position { sequence: 90, ordinal: 4 };
            let text = name.event_id(position);
            assert!(text.bytes().all(|byte| byte.is_ascii_graphic()), "{text}");
            assert_eq!(EventId::parse(&text), Some(EventId::Call(name, position)));
        }
    }

    #[test]
    fn jumbled_event_ids_are_refused_or_name_the_same_place_when_written_again() {
        let (call, longest) = (CallId::generate().to_string(), i64::MAX.to_string());
        let parts = [
            vec!["call", "task", "feed", "", "é"],
            vec![&call, &call, "7", "*", &longest],
            vec!["MQ", "ImEi", "bnVsbA", "MWU5OTk", "_w", "-9223372036854775808"],
            vec!["0", "+1", "-1", "end", &longest, "9223372036854775808"],
            vec!["4", "4294967295", "4294967296", "", "1.>"],
        ];
        let (mut random, mut accepted) = (StdRng::seed_from_u64(1), 0);
        for _ in 0..50_000 {
            let some = &parts[..random.random_range(0..=parts.len())];
            let some: Vec<_> = some.iter().map(|part| *part.choose(&mut random).unwrap()).collect();
            let Some(id) = EventId::parse(&some.join(".")) else { continue };
            let written = match &id {
                EventId::Call(name, position) => name.event_id(*position),
                EventId::Feed(position) => position.to_string(),
                EventId::End => continue,
            };
            assert_eq!(EventId::parse(&written), Some(id));
            accepted += 1;
        }
        assert!(accepted > 100, "{accepted}");
    }

    #[test]
    fn wildcards_and_overflow_are_not_event_ids() {
        let call = CallId::generate();
        let overflow = format!("call.{call}.MQ.{}.0", u64::MAX);
        for text in ["", "call.*.MQ.1.0", "call.>.MQ.1.0", "feed.-1.0", &overflow] {
            assert_eq!(EventId::parse(text), None, "{text}");
        }
    }
}
