//! The manifests that workers publish, one per toolset. The last one written stands.

use std::collections::BTreeMap;

use crate::{Bus, Result};

impl Bus {
    pub async fn publish_manifest(&self, toolset: &str, json: String) -> Result<()> {
        self.catalog.put(toolset, &json).await.map(drop)
    }

    /// A number that changes whenever a manifest is published.
    pub async fn catalog_version(&self) -> Result<u64> {
        Ok(self.catalog.store.info().await?.state.last_sequence)
    }

    /// The JSON of each toolset's manifest.
    pub async fn manifests(&self) -> Result<BTreeMap<String, String>> {
        let mut manifests = BTreeMap::new();
        for toolset in self.catalog.keys().await? {
            if let (_, Some(json)) = self.catalog.get(&toolset).await? {
                manifests.insert(toolset, json);
            }
        }
        Ok(manifests)
    }
}
