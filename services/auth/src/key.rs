use rand::distr::{Alphanumeric, SampleString};
use sha2::{Digest, Sha256};

/// Makes a key with 238 random bits. The prefix lets secret scanners recognise it.
pub fn generate_key() -> String {
    format!("gmk_{}", Alphanumeric.sample_string(&mut rand::rng(), 40))
}

/// All that is ever stored of a key. Keys are random, so a slow hash would add nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyDigest(pub [u8; 32]);

impl KeyDigest {
    pub fn of(key: &str) -> Self {
        Self(Sha256::digest(key).into())
    }
}
