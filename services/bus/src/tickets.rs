//! Calls kept under an unguessable token, so that no secret has to be shared to sign them.

use std::time::Duration;

use geomcp_wire::bus::Ticket;

use crate::{Bus, Result, random_token, subject::is_token};

pub const TICKET_LIFETIME: Duration = Duration::from_secs(3600);

impl Bus {
    pub async fn issue_ticket(&self, ticket: &Ticket) -> Result<String> {
        let token = random_token();
        self.tickets.put(&token, ticket).await?;
        Ok(token)
    }

    pub async fn ticket(&self, token: &str) -> Result<Option<Ticket>> {
        if !is_token(token) {
            return Ok(None);
        }
        Ok(self.tickets.get(token).await?.1)
    }
}
