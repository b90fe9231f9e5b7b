//! One issuer, and the checks on its tokens.

use std::sync::Arc;

use anyhow::{Context, ensure};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{
    Algorithm, AlgorithmFamily, Validation, decode, decode_header, errors::ErrorKind,
};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{User, keys::SigningKeys};
use crate::{AuthError, Scope, Subject};

/// For an issuer whose clock differs from ours.
const LEEWAY: SignedDuration = SignedDuration::from_secs(5);
/// The audit trail holds this much of a principal's id.
const MAX_ID_BYTES: usize = 256;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IssuerSettings {
    pub url: String,
    pub tenants: Vec<String>,
    pub tenant_claim: Option<String>,
    pub audience: Option<String>,
    pub jwks_url: Option<String>,
    pub algorithms: Option<Vec<Algorithm>>,
}

pub struct Issuer {
    settings: IssuerSettings,
    audience: String,
    keys: Arc<SigningKeys>,
}

impl Issuer {
    pub fn new(settings: &IssuerSettings, public_url: Option<&str>) -> anyhow::Result<Self> {
        let IssuerSettings { tenants, tenant_claim, algorithms, .. } = settings;
        ensure!(!tenants.is_empty(), "`tenants` must name those that it may vouch for");
        ensure!(
            tenant_claim.is_some() || tenants.len() == 1 && tenants[0] != "*",
            "for more than one tenant, set `tenant_claim`"
        );
        ensure!(
            algorithms.iter().flatten().all(|algorithm| is_asymmetric(*algorithm)),
            "`algorithms` cannot hold one that uses a shared secret"
        );
        // A request's Host header must not choose the audience.
        let public_url = public_url.context("OAuth needs edge.public_url")?;
        let resource = format!("{}/mcp", public_url.trim_end_matches('/'));
        Ok(Self {
            audience: settings.audience.clone().unwrap_or(resource),
            keys: SigningKeys::new(&settings.url, settings.jwks_url.as_deref())?.into(),
            settings: settings.clone(),
        })
    }

    pub fn url(&self) -> &str {
        &self.settings.url
    }

    pub(crate) async fn verify(&self, token: &str) -> Result<User, AuthError> {
        let bad_algorithm = AuthError::BadToken("its algorithm is not accepted");
        let header = decode_header(token).map_err(|_| bad_algorithm)?;
        let allowed = self.settings.algorithms.as_ref();
        if !is_asymmetric(header.alg) || allowed.is_some_and(|list| !list.contains(&header.alg)) {
            return Err(bad_algorithm);
        }
        let key = self.keys.find(&header).await?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[self.url()]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        (validation.validate_nbf, validation.leeway) = (true, LEEWAY.as_secs() as u64);
        let claims: Map<String, Value> =
            decode(token, &key, &validation).map_err(|error| explain(error.kind()))?.claims;

        let id = format!("{}#{}", self.url(), claims["sub"].as_str().unwrap_or_default());
        if id.len() > MAX_ID_BYTES {
            return Err(AuthError::BadToken("its subject is too long"));
        }
        let expiry = claims["exp"].as_f64().map(|seconds| Timestamp::from_second(seconds as i64));
        let expiry = expiry.and_then(|expiry| expiry.and_then(|end| end.checked_add(LEEWAY)).ok());
        Ok(User {
            id,
            tenant: Subject::Tenant(self.tenant(&claims)?.into()),
            scopes: scopes(&claims),
            expires_at: expiry.unwrap_or(Timestamp::MAX),
        })
    }

    fn tenant<'a>(&'a self, claims: &'a Map<String, Value>) -> Result<&'a str, AuthError> {
        let allowed = &self.settings.tenants;
        let Some(claim) = &self.settings.tenant_claim else { return Ok(&allowed[0]) };
        let named = claims.get(claim).and_then(Value::as_str);
        let named = named.ok_or(AuthError::BadToken("it has no claim that names a tenant"))?;
        match allowed.iter().any(|tenant| tenant == named || tenant == "*") {
            true => Ok(named),
            false => Err(AuthError::BadToken("its issuer may not vouch for its tenant")),
        }
    }
}

fn is_asymmetric(algorithm: Algorithm) -> bool {
    algorithm.family() != AlgorithmFamily::Hmac
}

/// RFC 9068 has `scope`, a text. Okta and Entra ID have `scp`, a list or a text.
fn scopes(claims: &Map<String, Value>) -> Vec<Scope> {
    let granted = match claims.get("scope").or(claims.get("scp")) {
        Some(Value::String(text)) => text.split(' ').collect(),
        Some(Value::Array(list)) => list.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    };
    granted.into_iter().filter_map(Scope::parse).collect()
}

fn explain(error: &ErrorKind) -> AuthError {
    AuthError::BadToken(match error {
        ErrorKind::ExpiredSignature => "it has expired",
        ErrorKind::ImmatureSignature => "it is not valid yet",
        ErrorKind::InvalidAudience => "its audience is not this service",
        ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_) => {
            "it needs the claims iss, sub, aud and exp"
        }
        _ => "its signature is wrong",
    })
}
