//! The values that toolsets share between workers.

use geomcp_wire::bus::SharedState;

use crate::{Bus, Result, subject::digest};

impl Bus {
    /// The value's revision, or 0, and the value. `name` may be any text.
    pub async fn read_state(&self, tenant: &str, name: &str) -> Result<(u64, Option<SharedState>)> {
        self.state.get(&key(tenant, name)).await
    }

    /// Writes the value if it is still at `revision`, and says whether it was.
    pub async fn swap_state(
        &self,
        tenant: &str,
        name: &str,
        revision: u64,
        state: &SharedState,
    ) -> Result<bool> {
        Ok(self.state.swap(&key(tenant, name), revision, state).await?.is_some())
    }
}

fn key(tenant: &str, name: &str) -> String {
    format!("{tenant}.{}", digest(name))
}
