//! The checker's own test: each way of spoiling a sound history is found, and named.

use std::time::Instant;

use serde_json::json;

use super::{
    checker::{Kind, check},
    history::{Call, End, Era, History, Page, Work},
};

fn sound_history() -> History {
    let call = |work, result| Call {
        client: 0,
        tenant: "acme".into(),
        era: Era::Session("2025-11-25"),
        label: "own".into(),
        work,
        span: Instant::now()..Instant::now(),
        is_resumable: true,
        is_task: false,
        resumes: 0,
        pages: Vec::new(),
        strays: Vec::new(),
        end: End::Result(result),
    };
    let step = |progress| Page { token: "own".into(), progress, ..Page::default() };
    let progress = call(Work::Progress { steps: 3 }, json!({ "steps": 3 }));
    let entry = json!({ "id": 1, "result": 7.0 });
    let calls = vec![
        Call { pages: (1..=3).map(step).collect(), ..progress },
        call(Work::Calculate { operand: 7 }, entry.clone()),
        call(Work::ReadCalculations, json!({ "calculations": [entry] })),
        call(Work::ReadCounts, json!({ "requests": { "demo_progress": 1 } })),
    ];
    History { calls, faults: Vec::new() }
}

fn calculations(entries: &[(u64, u64)]) -> End {
    let entries = entries.iter().map(|(id, result)| json!({ "id": id, "result": result }));
    End::Result(json!({ "calculations": entries.collect::<Vec<_>>() }))
}

#[test]
fn the_checker_names_what_is_wrong_with_a_history() {
    type Spoil = fn(&mut [Call]);
    let cases: [(Kind, Spoil); 17] = [
        (Kind::Lost, |calls| drop(calls[0].pages.remove(1))),
        (Kind::Lost, |calls| drop(calls[0].pages.pop())),
        (Kind::Lost, |calls| calls[0].end = End::Broken),
        (Kind::Lost, |calls| calls[2].end = calculations(&[])),
        (Kind::Repeated, |calls| calls[0].pages[2].progress = 2),
        (Kind::Reordered, |calls| calls[0].pages.swap(0, 1)),
        (Kind::Foreign, |calls| calls[0].pages[1].token = "another".into()),
        (Kind::Foreign, |calls| calls[0].pages[1].titles = ["zenith".into()].into()),
        (Kind::Foreign, |calls| calls[2].end = calculations(&[(1, 7), (2, 8)])),
        (Kind::Wrong, |calls| calls[0].end = End::Result(json!({ "steps": 4 }))),
        (Kind::Wrong, |calls| calls[2].end = calculations(&[(2, 7)])),
        (Kind::AppliedTwice, |calls| calls[2].end = calculations(&[(1, 7), (2, 7)])),
        (Kind::AppliedTwice, |calls| calls[1].end = End::Refused("busy".into())),
        (Kind::AppliedTwice, |calls| {
            calls[3].end = End::Result(json!({ "requests": { "demo_progress": 2 } }));
        }),
        (Kind::NeverEnded, |calls| calls[0].end = End::Never),
        (Kind::Failed, |calls| (calls[1].is_resumable, calls[1].end) = (false, End::Broken)),
        (Kind::Failed, |calls| {
            calls[0].end = End::Error { code: None, message: "the event log is full".into() };
        }),
    ];
    assert!(check(&sound_history()).is_empty());
    for (case, (kind, spoil)) in cases.into_iter().enumerate() {
        let mut history = sound_history();
        spoil(&mut history.calls);
        let found: Vec<_> = check(&history).iter().map(|violation| violation.kind).collect();
        assert_eq!(found, [kind], "case {case}");
    }
}
