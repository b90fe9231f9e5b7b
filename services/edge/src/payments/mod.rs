//! Priced tools, paid for with x402.
//!
//! A priced call runs on the durable lane, and its worker logs the result sealed. Only
//! [`tool_result`] opens a seal, once the payment has settled, so a path to the log that knows
//! nothing of payments gives an error and not the result.

mod admission;
mod demand;
pub mod http;
mod repeat;
mod settlement;
mod task;

use std::sync::Arc;

use geomcp_protocol::{RpcError, code, encode::Members};
use geomcp_wire::bus::{Outcome, PurchaseStatus};
use geomcp_x402::{Facilitator, Offer, Settings};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::admission::{Order, sell};
use crate::{
    Edge,
    calls::outcome,
    client::Client,
    refusal::{Refusal, Result},
};

const RECEIPT: &str = "x402/payment-response";

#[derive(Clone)]
pub struct Payments {
    settings: Settings,
    facilitator: Option<Arc<Facilitator>>,
}

impl Payments {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let facilitator = Facilitator::new(settings)?.map(Arc::new);
        Ok(Self { settings: settings.clone(), facilitator })
    }

    fn facilitator(&self) -> Result<&Arc<Facilitator>> {
        self.facilitator.as_ref().ok_or_else(|| {
            Refusal::unavailable(
                "this tool has a price, and the operator has not set x402.facilitator_url",
            )
        })
    }
}

/// A tool's result with `meta` as its `_meta`. A sealed one is paid for first.
pub async fn tool_result(
    edge: &Edge,
    client: &Client,
    outcome: Outcome,
    meta: Option<Members>,
) -> Result<Members> {
    let Some(sealed) = outcome.as_sealed() else {
        let result = outcome::tool_result(client, outcome)?;
        return Ok(meta.iter().fold(result, |all, meta| all.with_json("_meta", &meta.to_json())));
    };
    // On legacy `/sse` a request runs on after its client has gone, and the session with it.
    if let Some(id) = client.session_id().filter(|_| client.is_legacy()) {
        let session = Box::pin(edge.sessions.get(client.tenant(), id)).await?;
        session.ok_or_else(Refusal::unknown_session)?;
    }
    // Shaped first, so that nobody pays for a result that cannot be sent.
    let result = outcome::tool_result(client, sealed.open())?;
    let purchase = Box::pin(settlement::settle(edge, client.tenant(), &sealed.payment)).await?;
    let is_paid = purchase.status() == PurchaseStatus::Settled;
    let mut receipt = json!({
        "success": is_paid,
        "transaction": purchase.transaction,
        "network": purchase.network,
        "payer": purchase.payer,
    });
    let result = if is_paid {
        result
    } else {
        let (reason, why) = match purchase.status() {
            PurchaseStatus::Failed => (purchase.reason.as_str(), "settlement failed"),
            _ => ("settlement_unconfirmed", "the payment may have been taken; ask the seller"),
        };
        receipt["errorReason"] = reason.into();
        let offer: Offer = stored(&purchase.offer)?;
        demand::result(&offer.demand(&format!("{reason}: {why}")))
    };
    Ok(result.with_json("_meta", &meta.unwrap_or_default().with(RECEIPT, receipt).to_json()))
}

/// Shows a tool's price in its listing.
pub fn advertise(edge: &Edge, client: &Client, name: &str, mut listing: Value) -> Value {
    let Some(price) = client.principal.plan.prices.get(name) else { return listing };
    let Settings { network, asset, .. } = &edge.payments.settings;
    listing["_meta"]["geomcp/price"] =
        json!({ "amount": price, "asset": asset, "network": network });
    // The demand for payment is `structuredContent` too, which clients would check against this.
    if let Some(tool) = listing.as_object_mut() {
        tool.shift_remove("outputSchema");
    }
    listing
}

fn stored<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        tracing::error!(%error, "unreadable purchase");
        RpcError::new(code::INTERNAL, "the record of this payment is unreadable").into()
    })
}
