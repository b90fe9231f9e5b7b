use std::time::Duration;

use futures::{StreamExt, stream::BoxStream};
use reqwest::Response;
use serde_json::Value;
use sse_stream::{Sse, SseStream};

#[derive(Debug)]
pub struct Event {
    pub id: Option<String>,
    /// Null in a priming event.
    pub message: Value,
}

/// An SSE response, read by a library's parser.
pub struct Events {
    events: BoxStream<'static, Result<Sse, sse_stream::Error>>,
    pub last_id: Option<String>,
    patience: Duration,
}

impl Events {
    pub fn of(response: Response) -> Self {
        assert_eq!(response.status(), 200);
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self {
            events: SseStream::from_bytes_stream(response.bytes_stream()).boxed(),
            last_id: None,
            patience: super::PATIENCE,
        }
    }

    pub fn without_timeout(self) -> Self {
        Self { patience: Duration::MAX, ..self }
    }

    /// The next event as it was framed. `None` when the stream ends, cleanly or not.
    pub async fn raw(&mut self) -> Option<Sse> {
        let next = tokio::time::timeout(self.patience, self.events.next()).await;
        next.expect("the stream went silent")?.ok()
    }

    pub async fn event(&mut self) -> Option<Event> {
        let Sse { id, data, event, .. } = self.raw().await?;
        self.last_id = id.clone().or(self.last_id.take());
        let data = data.filter(|data| !data.is_empty());
        assert_eq!(data.is_some(), event.as_deref() == Some("message"));
        Some(Event {
            id,
            message: data.map_or(Value::Null, |data| serde_json::from_str(&data).unwrap()),
        })
    }

    pub async fn message(&mut self) -> Option<Value> {
        loop {
            let Event { message, .. } = self.event().await?;
            if !message.is_null() {
                return Some(message);
            }
        }
    }

    /// Every further message.
    pub async fn rest(&mut self) -> Vec<Value> {
        let mut messages = Vec::new();
        while let Some(message) = self.message().await {
            messages.push(message);
        }
        messages
    }
}
