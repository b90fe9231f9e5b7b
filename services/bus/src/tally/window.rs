//! A sum over the last span of time.

use std::collections::VecDeque;

use geomcp_wire::bus::{Added, SavedWindow};

/// Amounts are kept in this many slots, and count for up to one slot too long.
const SLOTS: i64 = 100;

#[derive(Default)]
pub struct Window {
    span: i64,
    /// Each slot's start and amount, oldest first.
    slots: VecDeque<(i64, u64)>,
    total: u64,
}

impl Window {
    pub fn add(&mut self, now: i64, Added { amount, span }: Added) {
        self.span = span;
        self.total += amount;
        match self.slots.back_mut() {
            Some((start, held)) if now - *start <= span / SLOTS => *held += amount,
            _ => self.slots.push_back((now, amount)),
        }
    }

    /// The sum over `span`, which also applies to what was added under another.
    pub fn total(&mut self, now: i64, span: i64) -> u64 {
        self.span = span;
        self.expire(now);
        self.total
    }

    /// Drops what no longer counts, and says whether anything is left.
    pub fn expire(&mut self, now: i64) -> bool {
        while let Some(&(start, amount)) = self.slots.front()
            && self.end_of(start) <= now
        {
            self.total -= amount;
            self.slots.pop_front();
        }
        !self.slots.is_empty()
    }

    /// When the total will have fallen to `level`, if nothing is added.
    pub fn falls_to(&self, level: u64) -> i64 {
        let mut left = self.total;
        let last_to_go = self.slots.iter().find(|(_, amount)| {
            left -= amount;
            left <= level
        });
        last_to_go.map_or(0, |(start, _)| self.end_of(*start))
    }

    fn end_of(&self, start: i64) -> i64 {
        start + self.span + self.span / SLOTS
    }

    pub fn save(&self) -> SavedWindow {
        let (starts, amounts) = self.slots.iter().copied().unzip();
        SavedWindow { span: self.span, starts, amounts }
    }
}

impl From<SavedWindow> for Window {
    fn from(SavedWindow { span, starts, amounts }: SavedWindow) -> Self {
        let slots: VecDeque<_> = starts.into_iter().zip(amounts).collect();
        Self { span, total: slots.iter().map(|(_, amount)| amount).sum(), slots }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPAN: i64 = 900_000;

    #[test]
    fn a_flood_gets_its_limit_in_every_span_and_never_more() {
        let (mut window, mut admitted) = (Window::default(), Vec::new());
        for now in (0..SPAN * 10).step_by(37) {
            if window.total(now, SPAN) < 1000 {
                window.add(now, Added { amount: 1, span: SPAN });
                admitted.push(now);
            }
        }
        assert_eq!(admitted.len(), 10_000);
        assert!(admitted.windows(1001).all(|run| run[1000] - run[0] >= SPAN));
        assert!(window.slots.len() <= SLOTS as usize + 1);
    }

    #[test]
    fn a_saved_window_knows_when_it_will_have_room() {
        let mut window = Window::default();
        for (now, amount) in [(0, 5), (100_000, 3), (200_000, 2)] {
            window.add(now, Added { amount, span: SPAN });
        }
        let mut window = Window::from(window.save());
        let room_at = window.falls_to(4);
        assert_eq!((window.total(room_at - 1, SPAN), window.total(room_at, SPAN)), (5, 2));
    }
}
