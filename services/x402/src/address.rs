use std::fmt;

use serde::{Deserialize, Serialize};
use sha3::{Digest, Keccak256};

use crate::hex_digits;

/// An EVM address, with EIP-55's checksum in the case of its letters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(String);

impl Address {
    /// For an address that a person gave, where a slip would send money to nobody.
    pub fn checked(text: &str) -> Result<Self, &'static str> {
        let address = Self::try_from(text.to_owned())?;
        let digits = &text[2..];
        let has_checksum = digits != digits.to_lowercase() && digits != digits.to_uppercase();
        if has_checksum && address.0 != text {
            return Err("the address fails its checksum; copy it again");
        }
        if digits.bytes().all(|digit| digit == b'0') {
            return Err("nobody owns the zero address");
        }
        Ok(address)
    }
}

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = hex_digits(&text).filter(|digits| digits.len() == 40);
        let digits = digits.ok_or("an address is 0x and 40 hexadecimal digits")?;
        let nibbles =
            Keccak256::digest(&digits).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let cased = |(digit, nibble): (char, u8)| match nibble {
            8.. => digit.to_ascii_uppercase(),
            _ => digit,
        };
        Ok(Self("0x".chars().chain(digits.chars().zip(nibbles).map(cased)).collect()))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_in_a_mixed_case_address_is_caught() {
        let usdc = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
        for spelling in [usdc, &usdc.to_lowercase()] {
            assert_eq!(Address::checked(spelling).unwrap().to_string(), usdc);
        }
        for bad in [&*usdc.replace("2913", "2914"), &usdc[..41], "", "é", &format!("0x{:040}", 0)]
        {
            assert!(Address::checked(bad).is_err(), "{bad}");
        }
    }
}
