//! Settles a payment once, whichever edges are asked for its result.
//!
//! An edge takes a lease and reports the payment as unconfirmed before it asks the facilitator. If
//! it then dies, the payment shows in the receipts, and the next edge knows that money may have moved.

use std::{sync::Arc, time::Duration};

use geomcp_bus::{Bus, Error as BusError, LedgerEntry, after, now, ride_out};
use geomcp_wire::bus::{Purchase, PurchaseStatus as Status};
use geomcp_x402::{Facilitator, Offer, Payment, Settlement};

use super::stored;
use crate::{
    Edge,
    refusal::{Refusal, Result},
};

/// What a lease allows beyond the facilitator's time, for the writes before and after.
const LEASE_MARGIN: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(100);
const HELD: &str = "the payment facilitator is unavailable, and the result is held until it \
                    settles; send the same request with the same payment again";

/// The purchase, once the facilitator has had its last word on it.
pub async fn settle(edge: &Edge, tenant: &str, id: &str) -> Result<Purchase> {
    let (bus, mut has_waited) = (&edge.bus, false);
    loop {
        let entry = ride_out(BusError::is_outage, || bus.purchase(tenant, id)).await?;
        let LedgerEntry { sequence, purchase } = entry.ok_or(BusError::Lost)?;
        if purchase.is_final {
            // The edge that settled it may have died before it could say so.
            let _ = bus.report_purchase(&purchase).await;
            return Ok(purchase);
        }
        if purchase.lease <= now() {
            let time = edge.payments.settings.timeout.unsigned_abs() + LEASE_MARGIN;
            let facilitator = edge.payments.facilitator()?.clone();
            let attempt = attempt(bus.clone(), facilitator, sequence, purchase, time);
            // A client that leaves must not cut this short, and a drain waits for it.
            match edge.shutdown.requests.spawn(attempt).await {
                Ok(Ok(None)) => {}
                Ok(Ok(Some(purchase))) if purchase.is_final => return Ok(purchase),
                // Few clients would come back for a transaction that is merely slow.
                Ok(Ok(Some(sent))) if !sent.transaction.is_empty() && !has_waited => {
                    has_waited = true
                }
                Ok(Err(refusal)) => return Err(refusal),
                _ => return Err(Refusal::unavailable(HELD)),
            }
        }
        tokio::time::sleep(POLL).await;
    }
}

/// `None` if another edge took the lease first.
async fn attempt(
    bus: Bus,
    facilitator: Arc<Facilitator>,
    sequence: u64,
    mut purchase: Purchase,
    lease: Duration,
) -> Result<Option<Purchase>> {
    let (payment, offer): (Payment, Offer) = (stored(&purchase.payment)?, stored(&purchase.offer)?);
    let was_in_doubt = purchase.status() == Status::Unconfirmed;
    purchase.set_status(Status::Unconfirmed);
    purchase.lease = after(lease);
    let Some(leased) = bus.swap_purchase(sequence, purchase).await? else { return Ok(None) };
    bus.report_purchase(&leased.purchase).await?;

    let settlement = facilitator.settle(&payment, &offer).await;
    let ended = conclude(leased.purchase.clone(), settlement, was_in_doubt);
    let ended = ride_out(BusError::is_outage, || store(&bus, leased.sequence, &ended))
        .await
        .unwrap_or_else(|error| {
            let Purchase { tenant, payer, nonce, transaction, .. } = &ended;
            tracing::error!(
                ?error,
                tenant,
                payer,
                nonce,
                transaction,
                "a settlement is not recorded"
            );
            ended.clone()
        });
    Ok(Some(ended))
}

fn conclude(mut purchase: Purchase, settlement: Settlement, was_in_doubt: bool) -> Purchase {
    // After an attempt with no answer, a refusal may only mean that that attempt succeeded.
    let unpaid = if was_in_doubt { Status::Unconfirmed } else { Status::Failed };
    let (status, is_final, reason, transaction) = match settlement {
        Settlement::Settled { transaction } => (Status::Settled, true, String::new(), transaction),
        Settlement::Refused { reason } => (unpaid, true, reason, String::new()),
        Settlement::NotAsked => (unpaid, false, "facilitator_unavailable".into(), String::new()),
        Settlement::Unknown { transaction } => {
            (Status::Unconfirmed, false, "settlement_pending".into(), transaction)
        }
    };
    if !transaction.is_empty() {
        purchase.transaction = transaction;
    }
    Purchase { status: status.into(), is_final, reason, lease: 0, ..purchase }
}

/// Records an attempt's end. If its lease has passed on, only a success overrides the successor.
async fn store(bus: &Bus, leased: u64, ended: &Purchase) -> Result<Purchase, BusError> {
    let (mut sequence, mut version) = (leased, ended.version);
    let latest = loop {
        let ended = Purchase { version, ..ended.clone() };
        if let Some(entry) = bus.swap_purchase(sequence, ended.clone()).await? {
            break entry.purchase;
        }
        tokio::time::sleep(POLL).await;
        let entry = bus.purchase(&ended.tenant, &ended.id).await?.ok_or(BusError::Lost)?;
        if ended.status() != Status::Settled || entry.purchase.status() == Status::Settled {
            break entry.purchase;
        }
        (sequence, version) = (entry.sequence, entry.purchase.version);
    };
    bus.report_purchase(&latest).await?;
    Ok(latest)
}
