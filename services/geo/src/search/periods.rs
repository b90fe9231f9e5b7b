//! The stretches of time by which the keyword index can narrow a word's events.

use crate::time::{HOUR, Time};

const DAY: i64 = 24 * HOUR;
/// As in the SQL function `tenant.periods`.
const LONG_PERIOD_DAYS: i64 = 32;
/// The index takes longer with each period that it is asked for.
const MAX_PERIODS: i64 = 32;

/// The numbers of consecutive periods that hold both times, unless they are too far apart.
pub fn covering(one: Time, other: Time) -> Option<Vec<i32>> {
    let day = |time: Time| (time.micros() - Time::MIN.micros()) / DAY;
    let (first, last) = (day(one.min(other)), day(one.max(other)));
    if last - first < MAX_PERIODS {
        return Some((first..=last).map(|day| day as i32).collect());
    }
    let (first, last) = (first / LONG_PERIOD_DAYS, last / LONG_PERIOD_DAYS);
    (last - first < MAX_PERIODS).then(|| (first..=last).map(|period| -1 - period as i32).collect())
}
