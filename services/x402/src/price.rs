use std::{fmt, str::FromStr};

const PLACES: usize = 6;
const UNIT: u64 = 1_000_000;

/// An amount of the asset, in millionths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price(u64);

impl Price {
    pub fn is_free(self) -> bool {
        self.0 == 0
    }

    /// In the smallest units of an asset that has six decimals or more.
    pub(crate) fn in_units(self, decimals: u32) -> u128 {
        u128::from(self.0) * 10_u128.pow(decimals - PLACES as u32)
    }
}

impl FromStr for Price {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let fits = |digits: &str| {
            (1..=PLACES).contains(&digits.len()) && digits.bytes().all(|d| d.is_ascii_digit())
        };
        let millionths = format!("{whole}{fraction:0<PLACES$}").parse().ok();
        let millionths = millionths.filter(|_| fits(whole) && fits(fraction));
        millionths.map(Self).ok_or("a price is like 0.01, with up to six digits on either side")
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}.{:0PLACES$}", self.0 / UNIT, self.0 % UNIT);
        f.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prices_are_exact() {
        for (text, shown, units) in [
            ("0.010", "0.01", 10_000),
            ("100", "100", 100_000_000),
            ("0.000001", "0.000001", 1),
            ("0", "0", 0),
        ] {
            let price: Price = text.parse().unwrap();
            assert_eq!((price.to_string().as_str(), price.in_units(6)), (shown, units));
            assert_eq!(price.in_units(18), units * 1_000_000_000_000);
        }
        for bad in ["", ".", "1.", "+1", "-1", "1e3", "0.0000001", "1000000", "$1", "1.2.3"] {
            assert!(bad.parse::<Price>().is_err(), "{bad}");
        }
    }
}
