//! A JetStream stream with the reads and conditional writes that the rest is built on. Buckets
//! go through it too, because a bucket's own `get` may read a replica that lags.

use std::error::Error as _;

use async_nats::{
    Client,
    connection::State,
    jetstream::{
        self, ErrorCode,
        context::{PublishError, PublishErrorKind},
        message::{PublishMessage, StreamMessage},
        stream::{Info, RawMessageError, RawMessageErrorKind, Stream},
    },
};
use futures::TryStreamExt;

use crate::{Error, Result};

#[derive(Clone)]
pub struct Store {
    jetstream: jetstream::Context,
    stream: Stream<()>,
}

/// Fails at once while there is no connection, where the client would queue and wait.
pub fn require_connection(client: &Client) -> Result<()> {
    match client.connection_state() {
        State::Connected => Ok(()),
        state => Err(Error::unavailable(state)),
    }
}

impl Store {
    pub async fn open(jetstream: &jetstream::Context, name: &str) -> Result<Self> {
        let stream = jetstream.get_stream_no_info(name).await.map_err(Error::unavailable)?;
        Ok(Self { jetstream: jetstream.clone(), stream })
    }

    pub fn stream(&self) -> Result<&Stream<()>> {
        require_connection(&self.jetstream.client())?;
        Ok(&self.stream)
    }

    pub async fn info(&self) -> Result<Info> {
        self.stream()?.get_info().await.map_err(Error::unavailable)
    }

    /// The subject's last message, from the leader.
    pub async fn last(&self, subject: &str) -> Result<Option<StreamMessage>> {
        found(self.stream()?.get_last_raw_message_by_subject(subject).await)
    }

    /// The subject's first message after `sequence`, from the leader.
    pub async fn next(&self, subject: &str, sequence: u64) -> Result<Option<StreamMessage>> {
        found(self.stream()?.get_first_raw_message_by_subject(subject, sequence + 1).await)
    }

    /// Like `next`, but faster and from any replica, so `None` proves nothing.
    pub async fn peek_next(&self, subject: &str, sequence: u64) -> Option<StreamMessage> {
        self.stream().ok()?.direct_get_next_for_subject(subject, Some(sequence + 1)).await.ok()
    }

    /// The last tokens of the subjects directly under `parent` that hold messages.
    pub async fn children(&self, parent: &str) -> Result<Vec<String>> {
        let subjects = self.stream()?.info_with_subjects(format!("{parent}.*")).await;
        let names = subjects
            .map_err(Error::unavailable)?
            .map_ok(|(subject, _)| subject.rsplit('.').next().unwrap_or_default().to_owned());
        names.try_collect().await.map_err(Error::unavailable)
    }

    pub async fn purge(&self, filter: &str) -> Result<()> {
        self.stream()?.purge().filter(filter).await.map(drop).map_err(Error::unavailable)
    }

    pub async fn append(&self, subject: &str, message: PublishMessage) -> Result<u64> {
        self.publish(subject, message).await?.ok_or_else(|| Error::unavailable("wrong sequence"))
    }

    /// Appends only if the subject's last sequence is still `last`, or 0 for none. `None` means
    /// that it was not.
    pub async fn append_after(
        &self,
        subject: &str,
        last: u64,
        payload: &impl prost::Message,
    ) -> Result<Option<u64>> {
        self.publish(subject, encoded(payload).expected_last_subject_sequence(last)).await
    }

    async fn publish(&self, subject: &str, message: PublishMessage) -> Result<Option<u64>> {
        self.stream()?;
        let publish =
            async { self.jetstream.send_publish(subject.to_owned(), message).await?.await };
        publish.await.map(|ack| Some(ack.sequence)).or_else(refused)
    }
}

pub fn encoded(payload: &impl prost::Message) -> PublishMessage {
    PublishMessage::build().payload(payload.encode_to_vec().into())
}

fn found(result: Result<StreamMessage, RawMessageError>) -> Result<Option<StreamMessage>> {
    match result {
        Ok(message) => Ok(Some(message)),
        Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
        Err(error) => Err(Error::unavailable(error)),
    }
}

fn refused(error: PublishError) -> Result<Option<u64>> {
    /// A cluster's answer while a rival's append to the subject is still being replicated.
    const WRONG_LAST_SEQUENCE_IN_FLIGHT: ErrorCode = ErrorCode(10164);

    let reply = error.source().and_then(|source| source.downcast_ref::<jetstream::Error>());
    let (code, text) = (reply.map(jetstream::Error::error_code), error.to_string());
    match (error.kind(), code) {
        (PublishErrorKind::WrongLastSequence, _) | (_, Some(WRONG_LAST_SEQUENCE_IN_FLIGHT)) => {
            Ok(None)
        }
        (PublishErrorKind::MaxPayloadExceeded, _) => Err(Error::TooLarge),
        // Every limit of a stream has this one code.
        (_, Some(ErrorCode::STREAM_STORE_FAILED)) if text.contains("per subject") => {
            Err(Error::TenantQueueFull)
        }
        (_, Some(ErrorCode::STREAM_STORE_FAILED | ErrorCode::INSUFFICIENT_RESOURCES)) => {
            tracing::warn!(%error, "JetStream refused a message");
            Err(Error::Full)
        }
        _ => Err(Error::unavailable(text)),
    }
}

/// A key-value bucket.
#[derive(Clone)]
pub struct Bucket {
    pub store: Store,
    prefix: String,
}

impl Bucket {
    pub async fn open(jetstream: &jetstream::Context, name: &str) -> Result<Self> {
        let store = Store::open(jetstream, &format!("KV_{name}")).await?;
        Ok(Self { store, prefix: format!("$KV.{name}") })
    }

    pub fn subject(&self, key: &str) -> String {
        format!("{}.{key}", self.prefix)
    }

    /// The keys that are a single token.
    pub async fn keys(&self) -> Result<Vec<String>> {
        self.store.children(&self.prefix).await
    }

    /// The key's revision, or 0, and its value unless it is absent or deleted.
    pub async fn get<T: prost::Message + Default>(&self, key: &str) -> Result<(u64, Option<T>)> {
        let Some(message) = self.store.last(&self.subject(key)).await? else {
            return Ok((0, None));
        };
        let value = (!message.payload.is_empty()).then(|| T::decode(message.payload));
        Ok((message.sequence, value.transpose()?))
    }

    pub async fn put(&self, key: &str, value: &impl prost::Message) -> Result<u64> {
        self.store.append(&self.subject(key), encoded(value)).await
    }

    /// Writes only if the key is still at `revision`.
    pub async fn swap(
        &self,
        key: &str,
        revision: u64,
        value: &impl prost::Message,
    ) -> Result<Option<u64>> {
        self.store.append_after(&self.subject(key), revision, value).await
    }

    /// Removes the keys that match, and leaves no marker.
    pub async fn purge(&self, keys: &str) -> Result<()> {
        self.store.purge(&self.subject(keys)).await
    }

    pub async fn delete(&self, key: &str) -> Result<u64> {
        let marker = PublishMessage::build().header("KV-Operation", "DEL");
        self.store.append(&self.subject(key), marker).await
    }
}
