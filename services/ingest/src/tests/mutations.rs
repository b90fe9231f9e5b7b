//! Damaged files never panic the parsers, and every row of them is accounted for.

use geomcp_wire::ingest::ImportOptions;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::{
    feeds::USGS_GEOJSON,
    savings::{ARRAY, TABLE},
    try_load,
};
use crate::{
    Error,
    value::{number::Numeral, place, time::Written, zone},
};

#[rustfmt::skip]
const FRAGMENTS: [&str; 40] = [
    "\"", ",", ";", "\n", "\r", "\0", "{", "}", "[", "]", "\\", "\\ud800", "-", "+", ".", ":", "/", " ",
    "é", "−", "\u{a0}", "0", "1", "12", "31", "2024", "9999", "99999999999999999999", "e999", "K", "T",
    "Z", "pm", "Jan", "POINT", "(", "°S", "null", "20240131", "2024-01-31 ",
];

#[test]
fn damaged_files_are_loaded_or_refused() {
    let (mut loaded, mut refused) = (0, 0);
    for seed in 0..1500 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut file =
            [TABLE, ARRAY, USGS_GEOJSON].choose(&mut random).unwrap().as_bytes().to_vec();
        for _ in 0..random.random_range(1..4) {
            let start = random.random_range(0..file.len());
            let end = file.len().min(start + random.random_range(0..4));
            file.splice(start..end, FRAGMENTS.choose(&mut random).unwrap().bytes());
        }
        match try_load(file, ImportOptions::default()) {
            Ok(_) => loaded += 1,
            Err(Error::Invalid(_)) => refused += 1,
            Err(other) => panic!("seed {seed}: {other:?}"),
        }
    }
    assert!(loaded > 100 && refused > 100, "{loaded} loaded, {refused} refused");
}

#[test]
fn jumbled_cells_are_read_or_passed_over() {
    let mut random = StdRng::seed_from_u64(1);
    let mut read = [0; 4];
    for _ in 0..200_000 {
        let length = random.random_range(1..8);
        let cell: String =
            (0..length).map(|_| *FRAGMENTS[12..].choose(&mut random).unwrap()).collect();
        read[0] += Numeral::parse(&cell).and_then(|numeral| numeral.small_value()).iter().count();
        read[1] += Written::parse(&cell).iter().count();
        read[2] += zone::parse(&cell).iter().count();
        read[3] += place::location(&format!("{cell}, 1")).iter().count();
    }
    assert!(read.iter().all(|count| *count > 0), "{read:?}");
}
