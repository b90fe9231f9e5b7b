use std::{
    fmt::Arguments,
    io::{IsTerminal, stderr},
    time::{Duration, Instant},
};

const CLEAR_LINE: &str = "\r\x1b[K";

/// Progress on standard error: one line that changes on a terminal, and a few lines in a log.
pub struct ProgressLine {
    is_terminal: bool,
    shown_at: Instant,
}

impl ProgressLine {
    pub fn new() -> Self {
        Self { is_terminal: stderr().is_terminal(), shown_at: Instant::now() }
    }

    pub fn show(&mut self, text: Arguments) {
        let interval = Duration::from_millis(if self.is_terminal { 100 } else { 2000 });
        if self.shown_at.elapsed() < interval {
            return;
        }
        self.shown_at = Instant::now();
        match self.is_terminal {
            true => eprint!("{CLEAR_LINE}{text}"),
            false => eprintln!("{text}"),
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.is_terminal {
            eprint!("{CLEAR_LINE}");
        }
    }
}
