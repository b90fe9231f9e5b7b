use std::sync::Arc;

use geomcp_auth::{Principal, Subject};
use geomcp_protocol::{LogLevel, RequestId, Revision, code, encode, encode::Members};
use geomcp_wire::bus::{Caller, Session};

use crate::{
    Edge,
    refusal::{Refusal, Result},
    reply::Reply,
    telemetry::Operation,
};

/// The sender of a message, and what can be sent back to it.
#[derive(Clone)]
pub struct Client {
    pub principal: Arc<Principal>,
    pub revision: Revision,
    pub session: Option<(String, Arc<Session>)>,
    pub base_url: String,
    /// Whether messages can reach it ahead of the response.
    pub can_stream: bool,
    /// What it can be asked for.
    pub capabilities: Vec<String>,
    pub log_rank: Option<u32>,
    pub has_tasks_extension: bool,
    /// The request that is being answered. A stream that keeps the client keeps this open.
    pub operation: Option<Arc<Operation>>,
}

impl Client {
    pub fn without_session(principal: Arc<Principal>, revision: Revision) -> Self {
        Self {
            principal,
            revision,
            session: None,
            base_url: String::new(),
            can_stream: false,
            capabilities: Vec::new(),
            log_rank: Some(LogLevel::Info.rank()),
            has_tasks_extension: false,
            operation: None,
        }
    }

    /// Another principal's session is as unknown as one that never was.
    pub async fn in_session(edge: &Edge, principal: Arc<Principal>, id: &str) -> Result<Self> {
        let session = edge.sessions.get(&principal.tenant.name, id).await?;
        let Some(session) = session.filter(|session| session.principal == principal.id) else {
            tracing::info!(tenant = principal.tenant.name, "a request named an unknown session");
            return Err(Refusal::unknown_session());
        };
        let revision = Revision::parse(&session.protocol_version).unwrap_or(Revision::ASSUMED);
        Ok(Self {
            capabilities: session.capabilities.clone(),
            log_rank: Some(session.log_rank),
            session: Some((id.into(), session)),
            ..Self::without_session(principal, revision)
        })
    }

    pub fn during(self, operation: &Arc<Operation>) -> Self {
        operation.speaks(self.revision);
        Self { operation: Some(operation.clone()), ..self }
    }

    pub fn observe(&self, note: impl FnOnce(&Operation)) {
        if let Some(operation) = &self.operation {
            note(operation);
        }
    }

    pub fn tenant(&self) -> &str {
        &self.principal.tenant.name
    }

    pub fn session_id(&self) -> Option<&str> {
        self.session.as_ref().map(|(id, _)| id.as_str())
    }

    /// Whose streams its calls are: the session's, or else the principal's. A 2026 call is
    /// nobody's, since no later request may resume or cancel it.
    pub fn owner(&self) -> &str {
        if self.revision.is_stateless() {
            return "";
        }
        self.session_id().unwrap_or(&self.principal.id)
    }

    /// Resources and prompts show the same data as tools, so a key's list of tools rules them out,
    /// and so does a price.
    pub fn is_kept_to_tools(&self) -> bool {
        !self.principal.tools.is_empty() || !self.principal.plan.prices.is_empty()
    }

    /// A tool's view holds no data.
    pub fn may_read(&self, uri: &str) -> bool {
        !self.is_kept_to_tools() || uri.starts_with("ui://")
    }

    pub fn beyond_its_tools(&self) -> Refusal {
        if self.principal.tools.is_empty() {
            return Refusal::new(code::FORBIDDEN, "a tenant that has prices serves only tools");
        }
        let tools = self.principal.tools.join(", ");
        Refusal::new(code::FORBIDDEN, format!("this key may only call the tools {tools}"))
    }

    pub fn is_legacy(&self) -> bool {
        self.session.as_ref().is_some_and(|(_, session)| session.is_legacy)
    }

    pub fn can_resume(&self) -> bool {
        !self.revision.is_stateless() && !self.is_legacy()
    }

    pub fn can_be_primed(&self) -> bool {
        self.can_resume() && self.revision.has_priming()
    }

    pub fn reply(&self, id: &RequestId, result: Members) -> Reply {
        Reply::Message(encode::response(self.revision, id, result))
    }

    pub fn caller(&self) -> Caller {
        let mut caller = Caller {
            tenant: self.tenant().into(),
            principal: self.principal.id.clone(),
            result_bytes: self.principal.plan.result_bytes() as u32,
            log_bytes: self.principal.plan.log_bytes,
            base_url: self.base_url.clone(),
            ..Caller::default()
        };
        if let Subject::Key(key) = self.principal.subject {
            caller.key_digest = key.0.to_vec().into();
        }
        if let Some((id, session)) = &self.session {
            caller.session_id.clone_from(id);
            caller.client_name.clone_from(&session.client_name);
            caller.session_created = session.created;
        }
        caller
    }
}
