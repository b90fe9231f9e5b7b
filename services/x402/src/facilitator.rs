//! The service that checks payments and puts them on the chain.

use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::{StatusCode, Url, redirect::Policy};
use serde::Deserialize;
use serde_json::Value;

use crate::{Offer, Payment, Settings};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// The transaction was sent, and the facilitator gave up waiting for it.
const PENDING: &str = "settlement_pending";

pub struct Facilitator {
    http: reqwest::Client,
    url: String,
    token: Option<String>,
}

pub enum Verdict {
    Valid,
    Invalid { reason: String },
    Unavailable,
}

pub enum Settlement {
    Settled {
        transaction: String,
    },
    Refused {
        reason: String,
    },
    /// The facilitator cannot have acted.
    NotAsked,
    /// The money may have moved, or may yet.
    Unknown {
        transaction: String,
    },
}

/// x402's `VerifyResponse` or `SettleResponse`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    is_valid: Option<bool>,
    invalid_reason: Option<String>,
    success: Option<bool>,
    error_reason: Option<String>,
    transaction: Option<String>,
}

enum Silence {
    NotAsked,
    NoAnswer,
}

impl Facilitator {
    /// `None` if the settings name none.
    pub fn new(settings: &Settings) -> anyhow::Result<Option<Self>> {
        settings.check()?;
        let Some(url) = &settings.facilitator_url else { return Ok(None) };
        let parsed = Url::parse(url).context("`facilitator_url` is no URL")?;
        ensure!(matches!(parsed.scheme(), "http" | "https"), "`facilitator_url` is not HTTP");
        let http = geomcp_runtime::http_client()
            .connect_timeout(CONNECT_TIMEOUT.min(settings.timeout.unsigned_abs() / 2))
            .timeout(settings.timeout.unsigned_abs())
            .redirect(Policy::none());
        let (url, token) = (url.trim_end_matches('/').into(), settings.facilitator_token.clone());
        Ok(Some(Self { http: http.build()?, url, token }))
    }

    pub async fn verify(&self, payment: &Payment, offer: &Offer) -> Verdict {
        let Ok((status, answer)) = self.ask("verify", &payment.request(offer)).await else {
            return Verdict::Unavailable;
        };
        let reason = plain(answer.invalid_reason);
        match answer.is_valid {
            Some(true) if status.is_success() => Verdict::Valid,
            Some(false) if is_verdict(status, &reason) => Verdict::Invalid { reason },
            _ => {
                tracing::warn!(%status, reason, "the facilitator could not verify a payment");
                Verdict::Unavailable
            }
        }
    }

    pub async fn settle(&self, payment: &Payment, offer: &Offer) -> Settlement {
        let (status, answer) = match self.ask("settle", &payment.request(offer)).await {
            Ok(answered) => answered,
            Err(Silence::NotAsked) => return Settlement::NotAsked,
            Err(Silence::NoAnswer) => return Settlement::Unknown { transaction: String::new() },
        };
        let (reason, transaction) = (plain(answer.error_reason), plain(answer.transaction));
        match answer.success {
            Some(true) if status.is_success() => Settlement::Settled { transaction },
            Some(false) if is_verdict(status, &reason) => Settlement::Refused { reason },
            _ => {
                tracing::warn!(%status, reason, "the facilitator did not finish a settlement");
                Settlement::Unknown { transaction }
            }
        }
    }

    async fn ask(&self, step: &str, body: &Value) -> Result<(StatusCode, Answer), Silence> {
        let silence = |error: reqwest::Error| {
            let silence = if error.is_connect() { Silence::NotAsked } else { Silence::NoAnswer };
            let error = error.without_url();
            tracing::warn!(step, ?error, "the facilitator did not answer");
            silence
        };
        let request = self.http.post(format!("{}/{step}", self.url)).json(body);
        let request = self.token.iter().fold(request, |request, token| request.bearer_auth(token));
        let response = request.send().await.map_err(silence)?;
        let status = response.status();
        if matches!(status.as_u16(), 401 | 403 | 404 | 429) {
            tracing::warn!(step, %status, "the facilitator turned the request away");
            return Err(Silence::NotAsked);
        }
        Ok((status, response.json().await.map_err(silence)?))
    }
}

/// Whether a "no" is about the payment, and not about the facilitator's own troubles.
fn is_verdict(status: StatusCode, reason: &str) -> bool {
    !status.is_server_error() && !reason.starts_with("unexpected_") && reason != PENDING
}

/// A reason or a hash, made fit for a database and a spreadsheet.
fn plain(text: Option<String>) -> String {
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '_' | ' ');
    text.unwrap_or_default().chars().filter(is_plain).take(128).collect()
}
