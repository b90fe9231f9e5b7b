//! Carries messages to the edge that holds a legacy `/sse` stream. Each waits for the holder's
//! receipt, so a slow reader slows its senders instead of filling memory.

use std::time::Duration;

use async_nats::{Client, Request, Subscriber};
use bytes::Bytes;
use futures::StreamExt;

use crate::{Bus, Error, Result, subject::LEGACY};

const RECEIPT_TIMEOUT: Duration = Duration::from_secs(30);

impl Bus {
    pub async fn legacy_inbox(&self, tenant: &str, session_id: &str) -> Result<LegacyInbox> {
        let subscribe = self.client.subscribe(format!("{LEGACY}.{tenant}.{session_id}"));
        let subscriber = subscribe.await.map_err(Error::unavailable)?;
        Ok(LegacyInbox { subscriber, client: self.client.clone() })
    }

    pub async fn send_legacy(&self, tenant: &str, session_id: &str, message: Bytes) -> Result<()> {
        crate::store::require_connection(&self.client)?;
        let request = Request::new().payload(message).timeout(Some(RECEIPT_TIMEOUT));
        match self.client.send_request(format!("{LEGACY}.{tenant}.{session_id}"), request).await {
            Ok(_) => Ok(()),
            Err(error) if error.kind() == async_nats::RequestErrorKind::NoResponders => {
                Err(Error::Lost)
            }
            Err(error) => Err(Error::unavailable(error)),
        }
    }
}

pub struct LegacyInbox {
    subscriber: Subscriber,
    client: Client,
}

impl LegacyInbox {
    /// The next message. Cancel-safe.
    pub async fn next(&mut self) -> Option<Bytes> {
        let message = self.subscriber.next().await?;
        if let Some(inbox) = message.reply {
            let client = self.client.clone();
            tokio::spawn(async move { client.publish(inbox, Bytes::new()).await });
        }
        Some(message.payload)
    }
}
