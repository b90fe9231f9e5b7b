//! A buyer's signed authorisation, in the one spelling that it has here.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::{Value, json};

use crate::{Address, Offer, VERSION, hex_digits};

/// x402's reason for a payment that cannot be read.
pub const MALFORMED: &str = "invalid_payload";
/// A call ends this long before its authorisation does. Facilitators want six seconds in hand.
pub const SETTLING_TIME: Duration = Duration::from_secs(15);
const MAX_PAYMENT_BYTES: usize = 16 * 1024;

/// What matters of x402's `PaymentPayload`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Payment {
    x402_version: u64,
    accepted: Accepted,
    payload: Signed,
}

#[derive(Serialize, Deserialize)]
struct Accepted {
    scheme: String,
    network: String,
    asset: Address,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    #[serde(deserialize_with = "hex")]
    signature: String,
    authorization: Authorization,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Authorization {
    from: Address,
    to: Address,
    value: Decimal,
    valid_after: Decimal,
    valid_before: Decimal,
    #[serde(deserialize_with = "hex")]
    nonce: String,
}

impl Payment {
    pub fn parse(json: &str) -> Result<Self, String> {
        if json.len() > MAX_PAYMENT_BYTES {
            return Err(format!("{MALFORMED}: it is over {MAX_PAYMENT_BYTES} bytes"));
        }
        let payment: Self = serde_json::from_str(json)
            .map_err(|error| format!("{MALFORMED}: {:.200}", error.to_string()))?;
        if payment.x402_version != VERSION {
            return Err(format!("invalid_x402_version: only {VERSION} is spoken here"));
        }
        if payment.nonce().len() != "0x".len() + 64 {
            return Err(format!("{MALFORMED}: a nonce has 32 bytes"));
        }
        Ok(payment)
    }

    /// A token's contract honours one authorisation for each payer and nonce, however it is
    /// written or signed.
    pub fn identity(&self) -> String {
        let Accepted { network, asset, .. } = &self.accepted;
        format!("{network} {asset} {} {}", self.payer(), self.nonce())
    }

    pub fn payer(&self) -> &Address {
        &self.payload.authorization.from
    }

    pub fn nonce(&self) -> &str {
        &self.payload.authorization.nonce
    }

    /// Checks all that needs no chain, and returns how long a call may run from `now`.
    /// An authorisation must not outlive `memory`, for which its use is remembered.
    pub fn check(
        &self,
        offer: &Offer,
        now: Duration,
        memory: Duration,
    ) -> Result<Duration, String> {
        const INVALID: &str = "invalid_exact_evm_payload";
        let (asked, accepted) = (&offer.requirements, &self.accepted);
        let Authorization { to, value, valid_after, valid_before, .. } =
            &self.payload.authorization;
        let left = valid_before.seconds().saturating_sub(now);
        Err(if accepted.scheme != asked.scheme {
            "invalid_scheme".into()
        } else if accepted.network != asked.network {
            "invalid_network".into()
        } else if accepted.asset != asked.asset {
            "invalid_payment_requirements: that asset is not accepted".into()
        } else if *to != asked.pay_to {
            format!("{INVALID}_recipient_mismatch")
        } else if value.0.to_string() != asked.amount {
            format!("{INVALID}_authorization_value_mismatch: the price is {}", asked.amount)
        } else if valid_after.seconds() > now {
            format!("{INVALID}_authorization_valid_after: it is not valid yet")
        } else if left <= SETTLING_TIME {
            format!("{INVALID}_authorization_valid_before: it has expired, or is about to")
        } else if left > memory {
            format!("{INVALID}_authorization_valid_before: it must end within {memory:?}")
        } else {
            return Ok(left - SETTLING_TIME);
        })
    }

    /// The body of `/verify` and `/settle`. Nothing of the buyer's is passed on unread, so the
    /// facilitator cannot take it for another payment than the one that `identity` names.
    pub(crate) fn request(&self, offer: &Offer) -> Value {
        json!({
            "x402Version": VERSION,
            "paymentPayload": {
                "x402Version": VERSION,
                "resource": offer.resource,
                "accepted": offer.requirements,
                "payload": self.payload,
            },
            "paymentRequirements": offer.requirements,
        })
    }
}

fn hex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let digits = hex_digits(&String::deserialize(deserializer)?);
    digits.map(|digits| format!("0x{digits}")).ok_or_else(|| Error::custom("expected 0x and hex"))
}

/// A whole number, which x402 writes as text.
struct Decimal(u128);

impl Decimal {
    fn seconds(&self) -> Duration {
        Duration::from_secs(self.0.try_into().unwrap_or(u64::MAX))
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(Error::custom)
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
