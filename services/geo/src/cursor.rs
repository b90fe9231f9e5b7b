//! Opaque cursors that work only for the tenant and the arguments that made them.
//!
//! The seal catches mistakes, not forgery: a position is only ever bound as a value, within the
//! caller's own view.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

use crate::{Result, error::refuse};

const SEAL_BYTES: usize = 6;

/// Makes and reads the cursors of one query.
pub struct Cursors(Sha256);

impl Cursors {
    /// `scope` is whatever must stay the same from page to page.
    pub fn new(tenant: &str, scope: &impl Serialize) -> Self {
        Self(Sha256::new_with_prefix(json(&(tenant, scope))))
    }

    pub fn seal(&self, position: &impl Serialize) -> String {
        let position = json(position);
        BASE64_URL_SAFE_NO_PAD.encode([&self.seal_of(&position)[..], &position].concat())
    }

    pub fn open<T: DeserializeOwned>(&self, cursor: &str) -> Result<T> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor.trim()).unwrap_or_default();
        if let Some((seal, position)) = bytes.split_at_checked(SEAL_BYTES)
            && seal == self.seal_of(position)
            && let Ok(position) = serde_json::from_slice(position)
        {
            return Ok(position);
        }
        refuse!(
            "`cursor` does not belong to this query; pass next_cursor unchanged, with the same \
             filter and sort as before, or leave it out to start again"
        )
    }

    fn seal_of(&self, position: &[u8]) -> [u8; SEAL_BYTES] {
        let digest = self.0.clone().chain_update(position).finalize();
        std::array::from_fn(|index| digest[index])
    }
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("arguments and positions are plain data")
}
