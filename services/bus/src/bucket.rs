//! A key-value bucket, read through its stream because its own `get` may ask a replica that lags.

use async_nats::jetstream::{self, message::PublishMessage};

use crate::{
    Result,
    store::{Store, encoded},
};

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
