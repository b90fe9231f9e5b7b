//! What concerns a whole tenant: news of a change to it or its keys, and removing its data.

use futures::{Stream, StreamExt};
use geomcp_wire::bus::Ticket;
use prost::Message;

use crate::{
    Bus, Error, Result,
    subject::{LOG, QUEUE, TENANT_CHANGES},
};

impl Bus {
    /// Tells every process to look a tenant or a key id up again. One that is cut off misses it.
    pub async fn announce_change_of(&self, name: &str) -> Result<()> {
        self.require_connection()?;
        let publish = self.client.publish(TENANT_CHANGES, name.to_owned().into());
        publish.await.map_err(Error::unavailable)
    }

    pub async fn changed_names(&self) -> Result<impl Stream<Item = String> + use<>> {
        let messages = self.client.subscribe(TENANT_CHANGES).await.map_err(Error::unavailable)?;
        Ok(messages.map(|message| String::from_utf8_lossy(&message.payload).into_owned()))
    }

    /// The number of the tenant's sessions, or any larger one that is below `limit`.
    pub async fn most_sessions(&self, tenant: &str, limit: u64) -> Result<u64> {
        let store = &self.sessions.store;
        match store.info().await?.state.messages {
            of_all_tenants if of_all_tenants < limit / 2 => Ok(of_all_tenants),
            _ => Ok(store.children(&self.sessions.subject(tenant)).await?.len() as u64),
        }
    }

    /// Removes the tenant's calls, logs, payments, sessions, state and links.
    pub async fn purge_tenant(&self, tenant: &str) -> Result<()> {
        self.queue.purge(&format!("{QUEUE}.*.{tenant}")).await?;
        self.forget_payments(tenant).await?;
        self.log.purge(&format!("{LOG}.{tenant}.>")).await?;
        for bucket in [&self.sessions, &self.state] {
            bucket.purge(&format!("{tenant}.>")).await?;
        }
        // A ticket's key is its token alone.
        let (tickets, all, mut sequence) = (&self.tickets.store, self.tickets.subject(">"), 0);
        while let Some(message) = tickets.next(&all, sequence).await? {
            let caller = Ticket::decode(message.payload)?.call.and_then(|call| call.caller);
            if caller.is_some_and(|caller| caller.tenant == tenant) {
                tickets.purge(&message.subject).await?;
            }
            sequence = message.sequence;
        }
        self.tally.forget(tenant);
        Ok(())
    }
}
