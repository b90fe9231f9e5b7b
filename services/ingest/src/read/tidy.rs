//! Prepares a table for the csv crate, which counts only `\n` as a line, takes `a, "b"` for an
//! unquoted field, and lets a stray quote swallow the rows after it without a word.

use std::io::{self, BufRead, Read};

use crate::Error;

#[derive(Clone, Copy, PartialEq)]
enum State {
    FieldStart,
    Unquoted,
    Quoted,
    AfterQuote,
    /// A quote ran on into other rows. The text before it is still passed on.
    Broken,
}

pub struct Tidy<R> {
    text: R,
    separator: u8,
    state: State,
    after_return: bool,
    line: u64,
    quote_line: u64,
    ended: bool,
}

impl<R: BufRead> Tidy<R> {
    pub fn new(text: R, separator: u8) -> Self {
        let state = State::FieldStart;
        Self { text, separator, state, after_return: false, line: 1, quote_line: 1, ended: false }
    }

    /// The byte to pass on, if any.
    fn step(&mut self, byte: u8) -> Option<u8> {
        if std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n' {
            return None;
        }
        let byte = if byte == b'\r' { b'\n' } else { byte };
        self.line += u64::from(byte == b'\n');
        self.state = match (self.state, byte) {
            (State::Broken, _) => return None,
            (State::Quoted, b'"') => State::AfterQuote,
            (State::Quoted, _) | (State::AfterQuote, b'"') => State::Quoted,
            (_, byte) if byte == b'\n' || byte == self.separator => State::FieldStart,
            (State::FieldStart, b' ') => return None,
            (State::FieldStart, b'"') => {
                self.quote_line = self.line;
                State::Quoted
            }
            (State::AfterQuote, byte) if byte != b' ' && self.line > self.quote_line => {
                State::Broken
            }
            _ => State::Unquoted,
        };
        Some(byte)
    }
}

impl<R: BufRead> Read for Tidy<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut kept = 0;
        while kept == 0 && !self.ended && !buffer.is_empty() {
            let count = self.text.read(buffer)?;
            if self.state == State::Broken || count == 0 && self.state == State::Quoted {
                let message =
                    format!("the quote opened in row {} is never closed", self.quote_line);
                return Err(Error::Invalid(message).into());
            }
            if count == 0 {
                // So that the last row ends like every other.
                (buffer[0], kept, self.ended) = (b'\n', 1, true);
            }
            for index in 0..count {
                if let Some(byte) = self.step(buffer[index]) {
                    buffer[kept] = byte;
                    kept += 1;
                }
            }
        }
        Ok(kept)
    }
}
