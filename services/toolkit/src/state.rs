use std::{marker::PhantomData, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Result,
    host::{Host, StateKey},
};

/// A value that all workers share. It expires once unchanged for the session idle timeout.
pub struct State<T> {
    host: Arc<dyn Host>,
    key: StateKey,
    value: PhantomData<fn() -> T>,
}

impl<T> State<T> {
    pub(crate) fn new(host: Arc<dyn Host>, key: StateKey) -> Self {
        Self { host, key, value: PhantomData }
    }
}

impl<T: Serialize + DeserializeOwned + Default> State<T> {
    pub async fn get(&self) -> Result<Option<T>> {
        let stored = self.host.read_state(&self.key).await?;
        Ok(stored.as_deref().map(serde_json::from_slice).transpose()?)
    }

    /// Applies `change` once per call, however often the call runs: a repeat gets what the first
    /// returned. So make all of a call's changes to one value in one update. `change` may be
    /// tried several times and must have no other effect.
    pub async fn update<R: Serialize + DeserializeOwned>(
        &self,
        change: impl Fn(&mut T) -> R + Send + Sync,
    ) -> Result<R> {
        let update = |stored: Option<&[u8]>| {
            let mut value: T = stored.map(serde_json::from_slice).transpose()?.unwrap_or_default();
            let returned = change(&mut value);
            Ok((serde_json::to_vec(&value)?, serde_json::to_vec(&returned)?))
        };
        Ok(serde_json::from_slice(&self.host.update_state(&self.key, &update).await?)?)
    }
}
