//! The worker's side of the toolkit. Toolsets need only [`Change`] and [`Announcer`] from here.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use serde_json::Value;

pub use crate::error::Interruption;
use crate::{Link, Result};

/// What is known of a call before it runs.
#[derive(Default)]
pub struct CallInfo {
    pub tenant: String,
    pub result_bytes: usize,
    pub session: Option<SessionInfo>,
    pub age: Duration,
    /// None on the quick lane.
    pub durable_id: Option<String>,
    /// The JSON of the progress token, if progress can reach the client.
    pub progress_token: Option<String>,
    /// The rank of the least severe log level that can reach the client.
    pub log_rank: Option<u32>,
    /// The names of the client's capabilities.
    pub capabilities: Vec<String>,
    pub answers: Answers,
    /// The JSON that an earlier run stored with its last checkpointed progress.
    pub checkpoint: Option<Vec<u8>>,
}

/// The client's result, or its error message, by question key.
pub type Answers = BTreeMap<String, Result<Value, String>>;

pub struct SessionInfo {
    pub id: String,
    pub client_name: String,
    /// RFC 3339.
    pub created_at: String,
}

pub struct Notification {
    pub method: &'static str,
    /// A JSON object.
    pub params: Vec<u8>,
    /// The JSON object for `_meta`, or nothing.
    pub meta: Vec<u8>,
}

/// The address of a piece of shared state within a tenant and toolset.
pub struct StateKey {
    pub name: String,
    /// Whether only the calling credential can reach it.
    pub is_private: bool,
}

/// From the stored JSON, if any, to the JSON to store and the JSON to return.
pub type Update<'a> = &'a (dyn Fn(Option<&[u8]>) -> Result<(Vec<u8>, Vec<u8>)> + Send + Sync);

/// What a call can do beyond returning.
#[async_trait]
pub trait Host: Send + Sync {
    /// Logs a notification, a checkpoint or both as one record.
    async fn emit(&self, message: Option<Notification>, checkpoint: Option<Vec<u8>>) -> Result<()>;
    async fn release_connection(&self) -> Result<()>;
    async fn read_state(&self, key: &StateKey) -> Result<Option<Vec<u8>>>;
    async fn update_state(&self, key: &StateKey, update: Update<'_>) -> Result<Vec<u8>>;
    async fn create_link(
        &self,
        download: &str,
        file_name: &str,
        media_type: &str,
        request: Vec<u8>,
    ) -> Result<Link>;
    async fn announce(&self, change: Change) -> Result<()>;
}

/// Something that a tenant's listening clients are told of.
#[derive(Clone, Debug)]
pub enum Change {
    ToolList,
    PromptList,
    ResourceList,
    /// The contents at these URIs.
    Resources(Vec<String>),
}

/// Announces changes that no call made.
#[async_trait]
pub trait Announcer: Send + Sync {
    /// Every worker may see the same change. Those that give it the same `id` announce it once.
    async fn announce(&self, tenant: &str, id: &str, change: Change) -> Result<()>;
}
