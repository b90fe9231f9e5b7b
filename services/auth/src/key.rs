use rand::distr::{Alphanumeric, SampleString};
use sha2::{Digest, Sha256};

/// Lets secret scanners recognise a key.
pub const KEY_PREFIX: &str = "gmk_";

/// Makes a key with 238 random bits.
pub fn generate_key() -> String {
    format!("{KEY_PREFIX}{}", Alphanumeric.sample_string(&mut rand::rng(), 40))
}

/// What is stored of a key. Keys are random, so a slow hash would add nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyDigest(pub [u8; 32]);

impl KeyDigest {
    pub fn of(key: &str) -> Self {
        Self(Sha256::digest(key).into())
    }

    pub fn prefix(&self) -> i64 {
        i64::from_be_bytes(*self.0.first_chunk().expect("32 bytes"))
    }
}
