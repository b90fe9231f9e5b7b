//! Control's answers about keys and tenants, cached so that control is off the path of a call.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use geomcp_wire::control::{
    ResolveRequest, credential_service_client::CredentialServiceClient, resolve_request,
};
use moka::future::Cache;
use tokio::sync::watch;
use tonic::Code;

use crate::{AuthError, Authorized, Principal, Subject};

const CACHED_GRANTS: u64 = 100_000;
/// An answer this old is still used, and renewed meanwhile.
const RENEW_AFTER: Duration = Duration::from_secs(10);
/// An answer this old is renewed first. It bounds the effect of a missed announcement.
const STALE_AFTER: Duration = Duration::from_secs(25);
/// Bounds the questions that tokens for a deleted tenant can cause.
const UNKNOWN_TENANT_TIME: Duration = Duration::from_secs(1);
const UNKNOWN_TENANT: AuthError = AuthError::BadToken("its tenant does not exist");

/// When a change to a tenant or a key was last announced.
type Changed = watch::Sender<Option<Instant>>;

pub struct Grant {
    pub principal: Arc<Principal>,
    /// When the question that got this answer was sent.
    confirmed: Instant,
    /// When control last failed to answer.
    unanswered: Mutex<Option<Instant>>,
    is_renewing: AtomicBool,
    /// Of its tenant, and of its key.
    changes: [watch::Receiver<Option<Instant>>; 2],
}

impl Grant {
    pub fn is_superseded(&self) -> bool {
        self.changes.iter().any(|changed| self.precedes(&changed.borrow()))
    }

    pub async fn superseded(&self) {
        let [mut tenant, mut key] = self.changes.clone();
        tokio::select! {
            _ = tenant.wait_for(|changed| self.precedes(changed)) => {}
            _ = key.wait_for(|changed| self.precedes(changed)) => {}
        }
    }

    fn precedes(&self, change: &Option<Instant>) -> bool {
        change.is_some_and(|changed| changed >= self.confirmed)
    }
}

#[derive(Clone)]
pub struct Grants {
    control: CredentialServiceClient<Authorized>,
    cache: Cache<Subject, Arc<Grant>>,
    /// Holds nothing for long. It makes callers who need the same answer share one question.
    questions: Cache<Subject, Arc<Grant>>,
    unknown_tenants: Cache<Subject, ()>,
    /// By tenant name and by key id.
    changes: Arc<Mutex<HashMap<String, Changed>>>,
}

impl Grants {
    pub fn new(control: CredentialServiceClient<Authorized>, outage_grace: Duration) -> Self {
        Self {
            control,
            cache: Cache::builder().max_capacity(CACHED_GRANTS).time_to_live(outage_grace).build(),
            questions: Cache::builder().time_to_live(Duration::ZERO).build(),
            unknown_tenants: Cache::builder().time_to_live(UNKNOWN_TENANT_TIME).build(),
            changes: Arc::default(),
        }
    }

    pub async fn cached(&self, subject: &Subject) -> Option<Arc<Grant>> {
        let cached = self.cache.get(subject).await;
        geomcp_telemetry::count_lookup("key", cached.is_some());
        cached
    }

    /// `cached` itself if it may still be used, or else a new answer.
    pub async fn renewed(&self, cached: Arc<Grant>) -> Result<Arc<Grant>, AuthError> {
        if cached.is_superseded() {
            return self.ask(&cached.principal.subject).await;
        }
        if cached.confirmed.elapsed() < RENEW_AFTER {
            return Ok(cached);
        }
        // Through an outage, callers do not each wait to find control still down.
        let unanswered = *cached.unanswered.lock().expect("not poisoned");
        let age = unanswered.unwrap_or(cached.confirmed).elapsed();
        if age >= STALE_AFTER {
            match self.renew(&cached).await {
                Err(AuthError::Unavailable) => {}
                answer => return answer,
            }
        } else if age >= RENEW_AFTER && !cached.is_renewing.swap(true, Ordering::Relaxed) {
            let (grants, cached) = (self.clone(), cached.clone());
            tokio::spawn(async move {
                let _ = grants.renew(&cached).await;
                cached.is_renewing.store(false, Ordering::Relaxed);
            });
        }
        Ok(cached)
    }

    async fn renew(&self, cached: &Grant) -> Result<Arc<Grant>, AuthError> {
        let answer = self.ask(&cached.principal.subject).await;
        if let Err(AuthError::Unavailable) = answer {
            *cached.unanswered.lock().expect("not poisoned") = Some(Instant::now());
        }
        answer
    }

    pub async fn ask(&self, subject: &Subject) -> Result<Arc<Grant>, AuthError> {
        if self.unknown_tenants.contains_key(subject) {
            return Err(UNKNOWN_TENANT);
        }
        let arrived = Instant::now();
        loop {
            // Boxed, so that the future of every request need not hold room for a gRPC call.
            let answer = Box::pin(self.questions.try_get_with_by_ref(subject, self.fetch(subject)));
            let grant = answer.await.map_err(|error| *error)?;
            // A question that was already on its way may have been answered before a change.
            if grant.confirmed >= arrived || !grant.is_superseded() {
                return Ok(grant);
            }
        }
    }

    async fn fetch(&self, subject: &Subject) -> Result<Arc<Grant>, AuthError> {
        let confirmed = Instant::now();
        let (asked_about, unknown) = match subject {
            Subject::Key(key) => {
                (resolve_request::Subject::KeyDigest(key.0.to_vec().into()), AuthError::UnknownKey)
            }
            Subject::Tenant(name) => {
                (resolve_request::Subject::Tenant(name.to_string()), UNKNOWN_TENANT)
            }
        };
        match self.control.clone().resolve(ResolveRequest { subject: Some(asked_about) }).await {
            Ok(answer) => {
                let principal = Arc::new(Principal::new(subject.clone(), answer.into_inner()));
                let changes = [&principal.tenant.name, &principal.id]
                    .map(|name| self.with_changes(name, Changed::subscribe));
                let (unanswered, is_renewing) = Default::default();
                let grant =
                    Arc::new(Grant { principal, confirmed, unanswered, is_renewing, changes });
                self.cache.insert(subject.clone(), grant.clone()).await;
                Ok(grant)
            }
            Err(status) if status.code() == Code::NotFound => {
                self.cache.invalidate(subject).await;
                if unknown == UNKNOWN_TENANT {
                    self.unknown_tenants.insert(subject.clone(), ()).await;
                }
                Err(unknown)
            }
            Err(status) => {
                tracing::warn!(%status, "control could not check a credential");
                Err(AuthError::Unavailable)
            }
        }
    }

    pub fn note_change(&self, name: &str) {
        self.with_changes(name, |changed| changed.send_replace(Some(Instant::now())));
    }

    fn with_changes<T>(&self, name: &str, work: impl FnOnce(&Changed) -> T) -> T {
        let mut changes = self.changes.lock().expect("not poisoned");
        if changes.len() == changes.capacity() {
            // A recent change stays, for a question that is on its way.
            let is_recent = |changed: Instant| changed.elapsed() < STALE_AFTER;
            changes.retain(|_, kept| !kept.is_closed() || kept.borrow().is_some_and(is_recent));
        }
        work(changes.entry(name.into()).or_default())
    }
}
