//! Announcements that return once every live edge has acted on them.

use std::{collections::HashSet, time::Duration};

use async_nats::{Client, Message};
use bytes::Bytes;
use futures::StreamExt;
use moka::future::Cache;

use crate::{
    Error, Result, random_token,
    subject::{EDGE_ANNOUNCEMENTS, EDGE_PRESENCE},
};

const PRESENCE_EVERY: Duration = Duration::from_secs(2);
/// An edge that died or stalled is waited for this long, until its presence lapses.
const ANSWER_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Edges {
    client: Client,
    own_id: Bytes,
    present: Cache<Bytes, ()>,
}

impl Edges {
    /// Joins the edges. `on_announcement` gets every announcement, this edge's own included.
    pub async fn join<Fut: Future<Output = ()> + Send>(
        client: &Client,
        on_announcement: impl Fn(Bytes) -> Fut + Send + 'static,
    ) -> Result<Self> {
        let mut presence = client.subscribe(EDGE_PRESENCE).await.map_err(Error::unavailable)?;
        let mut announcements =
            client.subscribe(EDGE_ANNOUNCEMENTS).await.map_err(Error::unavailable)?;
        let edges = Self {
            client: client.clone(),
            own_id: random_token().into(),
            present: Cache::builder().time_to_live(PRESENCE_EVERY * 3).build(),
        };
        edges.present.insert(edges.own_id.clone(), ()).await;
        let member = edges.clone();
        tokio::spawn(async move {
            let mut beat = tokio::time::interval(PRESENCE_EVERY);
            loop {
                tokio::select! {
                    _ = beat.tick() => member.send_own_id(EDGE_PRESENCE.into()).await,
                    Some(message) = presence.next() => member.meet(message).await,
                    Some(message) = announcements.next() => {
                        on_announcement(message.payload).await;
                        if let Some(inbox) = message.reply {
                            member.send_own_id(inbox).await;
                        }
                    }
                }
            }
        });
        Ok(edges)
    }

    pub async fn announce(&self, announcement: Bytes) -> Result<()> {
        let mut awaited: HashSet<Bytes> =
            self.present.iter().map(|(id, ())| (*id).clone()).collect();
        let inbox = self.client.new_inbox();
        let answers = self.client.subscribe(inbox.clone()).await.map_err(Error::unavailable)?;
        let publish = self.client.publish_with_reply(EDGE_ANNOUNCEMENTS, inbox, announcement);
        publish.await.map_err(Error::unavailable)?;
        let mut answers = std::pin::pin!(answers.take_until(tokio::time::sleep(ANSWER_TIMEOUT)));
        while !awaited.is_empty()
            && let Some(answer) = answers.next().await
        {
            awaited.remove(&answer.payload);
        }
        Ok(())
    }

    async fn meet(&self, message: Message) {
        let is_new = !self.present.contains_key(&message.payload);
        // A copy, or the key would keep the connection's whole read buffer alive.
        self.present.insert(Bytes::copy_from_slice(&message.payload), ()).await;
        if is_new {
            self.send_own_id(EDGE_PRESENCE.into()).await;
        }
    }

    async fn send_own_id(&self, subject: async_nats::Subject) {
        if let Err(error) = self.client.publish(subject, self.own_id.clone()).await {
            tracing::debug!(%error, "cannot reach the other edges");
        }
    }
}
