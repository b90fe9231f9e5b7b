use super::{LIMITS, RUNTIME, assert_refused, gzip, load};
use crate::{Error, admission::Admission};

#[test]
fn sizes_are_bounded() {
    let blank_lines = "\n".repeat(500_000) + "2025-01-01\n";
    let long_file = format!("time\n{}", blank_lines.repeat(10));
    assert_refused(&long_file, "more than 4194304 bytes");
    assert_refused(gzip(&long_file), "unpacks to more than 4194304 bytes");
    let long_text = "x".repeat(2 << 20);
    assert_refused(
        format!("time,note\n2025-01-01,a\n2025-01-01,{long_text}"),
        "after row 2 is longer",
    );
    assert_refused(format!(r#"[{{"note":"{long_text}"}}]"#), "longer than 1048576 bytes");
    assert_refused(format!("time\n{}", "x\n".repeat(100_001)), "more than 100000 rows");
}

#[test]
fn the_report_lists_the_first_rejections_and_counts_all() {
    let report = load(format!("time\n{}", "x\n".repeat(1500))).report;
    assert_eq!((report.rejected, report.rejections.len()), (1500, 1000));
}

#[test]
fn a_tenant_cannot_take_every_place() {
    RUNTIME.block_on(async {
        let admission = Admission::new(&LIMITS);
        let first = admission.admit("a").await.unwrap();
        assert!(matches!(admission.admit("a").await, Err(Error::Busy)));
        let _second = admission.admit("b").await.unwrap();
        assert!(matches!(admission.admit("c").await, Err(Error::Busy)));
        drop(first);
        admission.admit("c").await.unwrap();
    });
}
