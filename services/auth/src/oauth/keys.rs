//! An issuer's signing keys, fetched when they are old or a token names a new one.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use jsonwebtoken::{
    DecodingKey, Header,
    jwk::{Jwk, KeyAlgorithm, PublicKeyUse},
};
use reqwest::{Client, Url, redirect::Policy};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::AuthError;

/// A key that the issuer has withdrawn is accepted for this long at most.
const REFETCH_AFTER: Duration = Duration::from_secs(300);
/// While the issuer is down, its last keys are used for this long.
const OUTAGE_GRACE: Duration = Duration::from_secs(24 * 3600);
/// Tokens that name made-up keys cause one fetch in this time, and wait for it.
const FETCH_GAP: Duration = Duration::from_secs(2);
/// After a failed fetch, a key that is merely old is used without another for this long.
const RETRY_AFTER: Duration = Duration::from_secs(30);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);

pub struct SigningKeys {
    http: Client,
    issuer: String,
    jwks_url: Option<Url>,
    fetched: Mutex<Option<(Instant, Vec<Jwk>)>>,
    failed: Mutex<Option<Instant>>,
    /// When the last fetch began. Held during a fetch.
    last_try: tokio::sync::Mutex<Option<Instant>>,
}

impl SigningKeys {
    pub fn new(issuer: &str, jwks_url: Option<&str>) -> anyhow::Result<Self> {
        secure_url(issuer)?;
        let http = geomcp_runtime::http_client().timeout(FETCH_TIMEOUT).redirect(Policy::none());
        Ok(Self {
            http: http.build()?,
            issuer: issuer.into(),
            jwks_url: jwks_url.map(secure_url).transpose()?,
            fetched: Mutex::default(),
            failed: Mutex::default(),
            last_try: Default::default(),
        })
    }

    pub async fn find(self: &Arc<Self>, header: &Header) -> Result<DecodingKey, AuthError> {
        let arrived = Instant::now();
        if let Some(key) = self.held(header, REFETCH_AFTER) {
            return Ok(key);
        }
        let failed = *self.failed.lock().expect("not poisoned");
        if failed.is_some_and(|failed| failed.elapsed() < RETRY_AFTER)
            && let Some(old) = self.held(header, OUTAGE_GRACE)
        {
            return Ok(old);
        }
        // A task, so that a caller who leaves does not cut it short.
        let _ = tokio::spawn(self.clone().refresh(arrived)).await;
        let fetched = self.fetched.lock().expect("not poisoned").as_ref().map(|(time, _)| *time);
        self.held(header, OUTAGE_GRACE).ok_or(match fetched {
            Some(time) if time >= arrived => AuthError::BadToken("its signing key is unknown"),
            _ => AuthError::Unavailable,
        })
    }

    /// Fetches the keys, unless a fetch has begun since `arrived`.
    async fn refresh(self: Arc<Self>, arrived: Instant) {
        let mut last_try = self.last_try.lock().await;
        match *last_try {
            Some(last) if last >= arrived => return,
            Some(last) => tokio::time::sleep_until((last + FETCH_GAP).into()).await,
            None => {}
        }
        let began = *last_try.insert(Instant::now());
        match self.fetch().await {
            Ok(keys) => *self.fetched.lock().expect("not poisoned") = Some((began, keys)),
            Err(error) => {
                tracing::warn!(self.issuer, "cannot fetch signing keys: {error:#}");
                *self.failed.lock().expect("not poisoned") = Some(Instant::now());
            }
        }
    }

    fn held(&self, header: &Header, max_age: Duration) -> Option<DecodingKey> {
        let fetched = self.fetched.lock().expect("not poisoned");
        let (_, keys) = fetched.as_ref().filter(|(time, _)| time.elapsed() < max_age)?;
        let fits = |key: &&Jwk| {
            let common = &key.common;
            (header.kid.is_none() || header.kid == common.key_id)
                && common.public_key_use.as_ref().is_none_or(|to| *to == PublicKeyUse::Signature)
                && common.key_algorithm.is_none_or(|only| only == KeyAlgorithm::from(header.alg))
        };
        let mut usable = keys.iter().filter(fits).filter_map(|key| DecodingKey::from_jwk(key).ok());
        usable.find(|key| key.family() == header.alg.family())
    }

    async fn fetch(&self) -> anyhow::Result<Vec<Jwk>> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<Value>,
        }
        let url = match &self.jwks_url {
            Some(url) => url.clone(),
            None => self.discover().await?,
        };
        // One key of a kind that we cannot read must not cost us the others.
        let keys = self.get::<KeySet>(url).await?.keys;
        Ok(keys.into_iter().filter_map(|key| serde_json::from_value(key).ok()).collect())
    }

    /// OpenID Connect puts its well-known path after the issuer's path, and RFC 8414 before it.
    async fn discover(&self) -> anyhow::Result<Url> {
        #[derive(Deserialize)]
        struct Metadata {
            issuer: String,
            jwks_uri: String,
        }
        let issuer = Url::parse(&self.issuer)?;
        let path = issuer.path().trim_end_matches('/');
        let open_id = issuer.join(&format!("{path}/.well-known/openid-configuration"))?;
        let oauth = issuer.join(&format!("/.well-known/oauth-authorization-server{path}"))?;
        let metadata: Metadata = match self.get(open_id).await {
            Ok(metadata) => metadata,
            Err(_) => self.get(oauth).await?,
        };
        ensure!(metadata.issuer == self.issuer, "it calls itself {}", metadata.issuer);
        secure_url(&metadata.jwks_uri)
    }

    async fn get<T: DeserializeOwned>(&self, url: Url) -> reqwest::Result<T> {
        self.http.get(url).send().await?.error_for_status()?.json().await
    }
}

fn secure_url(text: &str) -> anyhow::Result<Url> {
    let url = Url::parse(text).with_context(|| format!("{text} is not a URL"))?;
    let is_loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    ensure!(url.scheme() == "https" || is_loopback, "{text} must use https");
    Ok(url)
}
