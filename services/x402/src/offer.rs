use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Address, Price, Settings, VERSION};

/// What a call of one tool costs, and who is paid.
#[derive(Clone, Serialize, Deserialize)]
pub struct Offer {
    pub(crate) resource: Value,
    pub(crate) requirements: Requirements,
}

/// x402's `PaymentRequirements`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Requirements {
    pub scheme: String,
    pub network: String,
    pub amount: String,
    pub asset: Address,
    pub pay_to: Address,
    max_timeout_seconds: u64,
    extra: Value,
}

impl Offer {
    /// Clients sign an authorisation that is good for `lifetime`.
    pub fn new(
        settings: &Settings,
        tool: &str,
        price: Price,
        pay_to: Address,
        lifetime: Duration,
    ) -> Self {
        let requirements = Requirements {
            scheme: "exact".into(),
            network: settings.network.clone(),
            amount: price.in_units(settings.asset_decimals).to_string(),
            asset: settings.asset.clone(),
            pay_to,
            max_timeout_seconds: lifetime.as_secs_f64().round() as u64,
            extra: json!({
                "name": settings.asset_name, "version": settings.asset_version.to_string(),
            }),
        };
        let resource = json!({
            "url": format!("mcp://tool/{tool}"),
            "description": format!("One call of {tool}"),
            "mimeType": "application/json",
        });
        Self { resource, requirements }
    }

    /// x402's `PaymentRequired`.
    pub fn demand(&self, error: &str) -> Value {
        json!({
            "x402Version": VERSION,
            "error": error,
            "resource": self.resource,
            "accepts": [self.requirements],
        })
    }
}
