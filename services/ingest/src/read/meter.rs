//! The limits on what a file may expand to, enforced while it is read.

use std::{
    cell::Cell,
    io::{self, BufRead, BufReader, ErrorKind, Read},
};

use super::BUFFER_BYTES;
use crate::{Error, Settings};

/// Tables of events pack to about a tenth, and gzip reaches a thousandth.
const MAX_EXPANSION: u64 = 250;
/// So much of a file may be packed however tightly.
const FREE_BYTES: u64 = 1 << 20;

pub struct Meter<'a> {
    limits: &'a Settings,
    packed_bytes: Cell<Option<u64>>,
    file_bytes: Cell<u64>,
    row_bytes: Cell<u64>,
    rows: Cell<u64>,
    last_row: Cell<u64>,
}

impl<'a> Meter<'a> {
    pub fn new(limits: &'a Settings) -> Self {
        let zero = || Cell::new(0);
        Self {
            limits,
            packed_bytes: None.into(),
            file_bytes: zero(),
            row_bytes: zero(),
            rows: zero(),
            last_row: zero(),
        }
    }

    /// The buffer is small so that the count stays close to what has been unpacked.
    pub fn packed(&self, mut bytes: impl Read) -> impl BufRead {
        let counted = ReadWith(move |buffer: &mut [u8]| {
            let count = bytes.read(buffer)?;
            self.packed_bytes.update(|bytes| Some(bytes.unwrap_or(0) + count as u64));
            Ok(count)
        });
        BufReader::with_capacity(2048, counted)
    }

    pub fn whole_file(&self, mut bytes: impl Read) -> impl Read {
        ReadWith(move |buffer: &mut [u8]| {
            let count = bytes.read(buffer).map_err(|error| match error.kind() {
                ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
                    Error::invalid(format!("the gzip data is damaged or cut short: {error}")).into()
                }
                _ => error,
            })?;
            self.file_bytes.update(|bytes| bytes + count as u64);
            let limit = self.limits.max_file_bytes;
            if self.file_bytes.get() > limit {
                let message = format!("the file unpacks to more than {limit} bytes; split it");
                return Err(Error::TooLarge(message).into());
            }
            if let Some(packed) = self.packed_bytes.get()
                && self.file_bytes.get() > FREE_BYTES + packed * MAX_EXPANSION
            {
                let message = format!(
                    "the file unpacks to more than {MAX_EXPANSION} times its size; send it unpacked"
                );
                return Err(Error::TooLarge(message).into());
            }
            Ok(count)
        })
    }

    /// Fails when too much is read between two rows, before a parser has buffered it all.
    pub fn each_row(&self, mut text: impl Read) -> impl Read {
        ReadWith(move |buffer: &mut [u8]| {
            let limit = self.limits.max_row_bytes;
            // Buffers read ahead of the row.
            if self.row_bytes.get() > limit + 2 * BUFFER_BYTES as u64 {
                let row = self.last_row.get();
                return Err(Error::TooLarge(format!(
                    "the row after row {row} is longer than {limit} bytes; is a quote left open?"
                ))
                .into());
            }
            let count = text.read(buffer)?;
            self.row_bytes.update(|bytes| bytes + count as u64);
            Ok(count)
        })
    }

    pub fn count_row(&self, number: u64) -> Result<(), Error> {
        self.row_bytes.set(0);
        self.last_row.set(number);
        self.rows.update(|rows| rows + 1);
        let limit = self.limits.max_rows;
        match self.rows.get() > limit {
            true => Err(Error::TooLarge(format!("the file has more than {limit} rows; split it"))),
            false => Ok(()),
        }
    }
}

/// A closure as a reader.
pub struct ReadWith<F>(pub F);

impl<F: FnMut(&mut [u8]) -> io::Result<usize>> Read for ReadWith<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0(buffer)
    }
}
