//! What a request is answered with, before any transport frames it.

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};

pub enum Reply {
    Message(Vec<u8>),
    Stream(Events),
}

impl Reply {
    /// The message, which is all that a client that cannot stream is ever given.
    pub fn into_message(self) -> Option<Vec<u8>> {
        match self {
            Self::Message(message) => Some(message),
            Self::Stream(_) => None,
        }
    }

    pub fn into_events(self) -> Events {
        match self {
            Self::Message(message) => stream::iter([message.into()]).boxed(),
            Self::Stream(events) => events,
        }
    }
}

pub type Events = BoxStream<'static, Event>;

pub struct Event {
    /// What a client resumes from.
    pub id: Option<String>,
    /// A JSON-RPC message on one line. Empty in a priming event, which only hands out an id.
    pub message: Vec<u8>,
}

impl Event {
    pub fn priming(id: String) -> Self {
        Self { id: Some(id), message: Vec::new() }
    }
}

impl From<Vec<u8>> for Event {
    fn from(message: Vec<u8>) -> Self {
        Self { id: None, message }
    }
}
