//! Every subject name. Text from a client reaches one only as a digest or a checked token.

use std::fmt;

use sha2::{Digest, Sha256};
use uuid::Uuid;

pub const QUICK: &str = "geomcp.quick";
pub const QUEUE: &str = "geomcp.queue";
pub const LOG: &str = "geomcp.log";
/// Where JetStream republishes the headers of each record of the log.
pub const LIVE: &str = "geomcp.live";
pub const LEGACY: &str = "geomcp.legacy";
pub const EDGE_PRESENCE: &str = "geomcp.edges.presence";
pub const EDGE_ANNOUNCEMENTS: &str = "geomcp.edges.announcements";
pub const TENANT_CHANGES: &str = "geomcp.tenants.changes";
pub const TALLY: &str = "geomcp.tenants.tally";
pub const ACTIVITY: &str = "geomcp.activity";

const TOKEN_LENGTH: usize = 32;

/// An unguessable id that is safe in a subject.
pub fn random_token() -> String {
    Uuid::new_v4().simple().to_string()
}

pub fn is_token(text: &str) -> bool {
    text.len() == TOKEN_LENGTH && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// A token that stands for any text.
pub fn digest(text: &str) -> String {
    Uuid::from_slice(&Sha256::digest(text)[..16]).expect("16 bytes").simple().to_string()
}

/// The server's name for a durable call. Ids sort by age.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallId(String);

impl CallId {
    pub fn generate() -> Self {
        Self(Uuid::now_v7().simple().to_string())
    }

    pub fn parse(text: &str) -> Option<Self> {
        is_token(text).then(|| Self(text.into()))
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The parent of the logs of a session's or principal's calls under one JSON-RPC id.
pub fn request_logs(tenant: &str, owner: &str, request_id: &str) -> String {
    format!("{LOG}.{tenant}.{}.{}", digest(owner), digest(request_id))
}

/// The parent of the logs of a principal's tasks.
pub fn task_logs(tenant: &str, principal: &str) -> String {
    format!("{LOG}.{tenant}.{}.task", digest(principal))
}

pub fn changes(tenant: &str) -> String {
    format!("{LOG}.{tenant}.changes")
}

pub fn live(log_subject: &str) -> String {
    log_subject.replacen(LOG, LIVE, 1)
}

pub fn tenant_of(log_subject: &str) -> &str {
    log_subject.split('.').nth(2).unwrap_or_default()
}

pub fn call_of(log_subject: &str) -> Uuid {
    log_subject.rsplit('.').next().and_then(|id| id.parse().ok()).unwrap_or_default()
}
