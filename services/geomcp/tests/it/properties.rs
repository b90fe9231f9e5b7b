//! Seeded damage to valid input: the parsers take it or refuse it, and never panic. Event ids and
//! imports have such tests beside their parsers.

use geomcp_geo::{cursor::Cursors, filter::FilterArgs, search::Position, time::Time};
use geomcp_protocol::{Body, Message, Params};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

const CASES: u64 = 10_000;

/// Gives `is_accepted` damaged samples, and checks that it both takes and refuses many.
fn damage(samples: &[&str], fragments: &str, is_accepted: impl Fn(&[u8]) -> bool) {
    let fragments: Vec<_> = fragments.split(' ').chain(["", " ", "\0", "é", "İ", "𝄞"]).collect();
    let mut accepted = 0;
    for seed in 0..CASES {
        let mut random = StdRng::seed_from_u64(seed);
        let mut bytes = samples.choose(&mut random).unwrap().as_bytes().to_vec();
        for _ in 0..random.random_range(0..4) {
            let start = random.random_range(0..=bytes.len());
            let end = bytes.len().min(start + random.random_range(0..6));
            let times = *[1, 1, 1, 2, 200].choose(&mut random).unwrap();
            bytes.splice(start..end, fragments.choose(&mut random).unwrap().repeat(times).bytes());
        }
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| is_accepted(&bytes)));
        let text = String::from_utf8_lossy(&bytes);
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}: {text:?}")));
    }
    assert!((CASES / 10..CASES * 9 / 10).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn envelopes() {
    let samples = [
        r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"é","arguments":{"a":[1]},"task":{},
            "_meta":{"progressToken":"t","io.modelcontextprotocol/clientCapabilities":{"sampling":{}}}}}"#,
        r#"[{"jsonrpc":"2.0","id":-1.5,"method":"ping","params":[]},{"jsonrpc":"2.0","method":"x"}]"#,
        r#"{"jsonrpc":"2.0","id":"call.1","error":{"code":1,"message":"no"}}"#,
    ];
    let fragments =
        r#"" { } [ ] , : \ \ud800 \u0000 null 1e999 -0 99999999999999999999 "id": "a":"#;
    damage(&samples, fragments, |bytes| {
        let messages = match Body::parse(bytes) {
            Ok(Body::Single(message)) => vec![message],
            Ok(Body::Batch(messages)) => messages.into_iter().flatten().collect(),
            Err(_) => return false,
        };
        for message in messages {
            if let Message::Request(request) = message {
                assert_eq!(request.id.to_value().try_into().as_ref(), Ok(&request.id));
                let _ = request.params::<Params>();
            }
        }
        true
    });
}

#[test]
fn filters() {
    let samples = [
        r#"mag>=4.5 and (depth<70 or status="reviewed")"#,
        "not a.b in (1, 'it''s', -2e3) && `é x` contains İ || c is not null",
        "place not in (a, b) or ok = TRUE",
    ];
    let fragments = r#"( ) ' " ` , . = != <= not and or in is null contains payload. 1e999 - 007"#;
    damage(&samples, fragments, |bytes| {
        let text = Some(String::from_utf8_lossy(bytes).into());
        FilterArgs { r#where: text, ..FilterArgs::default() }.parse(Time::now()).is_ok()
    });
}

#[test]
fn times_and_places() {
    let samples =
        ["now-7d", "2024-02-29T10:00:00+09:00", "2024-12", "35.5,139.7", "170,-9,-170,9", "JP"];
    damage(&samples, "- + , . : T Z d w 0 9 99999999999 e308 NaN now", |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let is_accepted = |name: &str| {
            let arguments = json!({ name: text, "radius_km": (name == "near").then_some(1) });
            serde_json::from_value::<FilterArgs>(arguments).unwrap().parse(Time::now()).is_ok()
        };
        ["from", "to", "active_at", "near", "bbox", "region"].map(is_accepted).contains(&true)
    });
}

#[test]
fn cursors() {
    let cursors = Cursors::new("acme", &"scope");
    let position = r#"[1700000000000000,"0192f0c0-0000-7000-8000-000000000000","4.5"]"#;
    let sealed = cursors.seal(&serde_json::from_str::<Value>(position).unwrap());
    damage(&[&sealed], "A _ - = + /", |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let is_accepted = cursors.open::<Position>(&text).is_ok();
        assert_eq!(is_accepted, text.trim() == sealed);
        is_accepted
    });
    // The seal is no secret, so what lies under it can be anything too.
    damage(&[position], r#"" , [ ] - 0 9 f null 1e999"#, |bytes| {
        let Ok(forged) = serde_json::from_slice::<Value>(bytes) else { return false };
        cursors.open::<Position>(&cursors.seal(&forged)).is_ok()
    });
}
