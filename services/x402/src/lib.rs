//! What a seller needs of x402 version 2, for the scheme `exact` with EIP-3009 authorisations.
//! Signatures and chains are the facilitator's business.

mod address;
mod facilitator;
mod offer;
mod payment;
mod price;

use anyhow::ensure;
use jiff::SignedDuration;
use serde::Deserialize;

pub use crate::{
    address::Address,
    facilitator::{Facilitator, Settlement, Verdict},
    offer::Offer,
    payment::{MALFORMED, Payment, SETTLING_TIME},
    price::Price,
};

const VERSION: u64 = 2;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub facilitator_url: Option<String>,
    pub facilitator_token: Option<String>,
    pub timeout: SignedDuration,
    pub network: String,
    pub asset: Address,
    pub asset_name: String,
    /// The environment gives "2" as a number.
    pub asset_version: u32,
    pub asset_decimals: u32,
}

impl Settings {
    fn check(&self) -> anyhow::Result<()> {
        let chain = self.network.strip_prefix("eip155:").and_then(|id| id.parse::<u64>().ok());
        ensure!(chain.is_some(), "`network` must be an EVM chain, such as eip155:8453");
        ensure!((6..=18).contains(&self.asset_decimals), "`asset_decimals` must be from 6 to 18");
        ensure!(self.timeout.is_positive(), "`timeout` must be positive");
        Ok(())
    }
}

/// The digits of `0x…`, in lower case.
fn hex_digits(text: &str) -> Option<String> {
    let digits = text.strip_prefix("0x")?;
    digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| digits.to_ascii_lowercase())
}
