//! The ledger of payments. It shares the event log's stream, and so its retention and limits.

use geomcp_wire::bus::{Call, Cause, Outcome, Purchase, Record, record::Event};
use prost::Message;

use crate::{
    Bus, CallLog, Error, Result, now,
    subject::{self, LOG, digest},
};

/// A purchase as it stood at one point of the stream.
#[derive(Clone)]
pub struct LedgerEntry {
    pub sequence: u64,
    pub purchase: Purchase,
}

fn purchases(tenant: &str) -> String {
    format!("{LOG}.{tenant}.purchases")
}

/// Says which tenant a payment went to. No tenant's name starts with an underscore.
fn recipient(id: &str) -> String {
    format!("{LOG}._payments.{id}")
}

impl Bus {
    /// From the leader.
    pub async fn purchase(&self, tenant: &str, id: &str) -> Result<Option<LedgerEntry>> {
        let subject = format!("{}.{id}", purchases(tenant));
        let Some(message) = self.log.last(&subject).await? else { return Ok(None) };
        let purchase = Purchase::decode(message.payload)?;
        Ok(Some(LedgerEntry { sequence: message.sequence, purchase }))
    }

    /// Makes the payment this call's tenant's, unless it is another's: two tenants may be paid at
    /// one address. A call that the log has no room for is refused here, before it leaves a trace.
    pub async fn reserve_payment(&self, call: &Call, purchase: &Purchase) -> Result<bool> {
        let log = CallLog { subject: purchase.log.clone(), ..self.log_of(call) };
        log.require_allowance(purchase.encoded_len())?;
        if self.room.is_nearly_full() {
            return Err(Error::Full);
        }
        let (subject, tenant) = (recipient(&purchase.id), digest(&purchase.tenant));
        if self.log.append_after(&subject, 0, &tenant).await?.is_some() {
            return Ok(true);
        }
        // A rival's append may still be on its way to the replicas.
        let first = self.log.last(&subject).await?;
        let first = first.ok_or_else(|| Error::unavailable("a payment is being reserved"))?;
        Ok(String::decode(first.payload)? == tenant)
    }

    /// Stores the purchase if `sequence`, or 0 for none, is still its latest.
    pub async fn swap_purchase(
        &self,
        sequence: u64,
        mut purchase: Purchase,
    ) -> Result<Option<LedgerEntry>> {
        purchase.version += 1;
        let log = self.log_at(format!("{}.{}", purchases(&purchase.tenant), purchase.id));
        let Some(sequence) = self.log.append_after(&log.subject, sequence, &purchase).await? else {
            return Ok(None);
        };
        log.count_bytes(purchase.encoded_len());
        Ok(Some(LedgerEntry { sequence, purchase }))
    }

    /// Removes what the tenant's payments left outside its own subjects.
    pub(crate) async fn forget_payments(&self, tenant: &str) -> Result<()> {
        for id in self.log.children(&purchases(tenant)).await? {
            self.log.purge(&recipient(&id)).await?;
        }
        Ok(())
    }
}

impl CallLog {
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// Ends a log that was never opened, so that an edge which stalled cannot open it later.
    pub async fn foreclose(&self) -> Result<()> {
        let outcome = Outcome::failure(Cause::Unavailable, "the call was never accepted");
        let event = Some(Event::Outcome(outcome));
        self.append(0, Record { written: now(), event, ..Record::default() }).await.map(drop)
    }
}

/// The id of the call that a purchase paid for, which holds the time at which usage counts it.
pub fn call_of(purchase: &Purchase) -> uuid::Uuid {
    subject::call_of(&purchase.log)
}
