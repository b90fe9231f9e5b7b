//! CSV with any separator.

use std::io::{self, BufRead};

use csv::ByteRecord;

use super::{Cell, Columns, Format, Layout, NOT_UTF8, Row, Sink, header::Header, tidy::Tidy};
use crate::Error;

pub fn parser<R: BufRead>(text: R, separator: u8) -> csv::Reader<Tidy<R>> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(Tidy::new(text, separator))
}

pub fn read(text: impl BufRead, header: Header, sink: Sink) -> Result<Layout, Error> {
    let mut parser = parser(text, header.separator);
    let mut record = ByteRecord::new();
    let mut rows_above_header = 0;
    for _ in 0..header.position {
        next_record(&mut parser, &mut record)?;
        rows_above_header += usize::from(!is_empty(&record));
    }
    next_record(&mut parser, &mut record)?;
    let columns =
        columns_of(&record).map_err(|reason| Error::invalid(format!("in the header, {reason}")))?;
    let header_width = record.len();
    let mut first_width = None;
    while next_record(&mut parser, &mut record)? {
        if is_empty(&record) {
            continue;
        }
        // Some writers end each row with a separator. In one row alone, it is a shifted field.
        let widest = header_width.max(*first_width.get_or_insert(record.len()));
        let inner_lines = record.as_slice().iter().filter(|byte| **byte == b'\n').count();
        let number = parser.position().line() - 1 - inner_lines as u64;
        let cells = cells_of(&record, columns.names().len(), widest);
        sink(Row { number, cells: cells.as_deref().map_err(Clone::clone) })?;
    }
    Ok(Layout { format: Format::Table { separator: header.separator, rows_above_header }, columns })
}

fn next_record(
    parser: &mut csv::Reader<impl io::Read>,
    record: &mut ByteRecord,
) -> Result<bool, Error> {
    parser.read_byte_record(record).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => Error::Internal(io::Error::other(format!("{other:?}"))),
    })
}

fn is_empty(record: &ByteRecord) -> bool {
    record.as_slice().trim_ascii().is_empty()
}

fn columns_of(header: &ByteRecord) -> Result<Columns, String> {
    let mut names = texts(header).collect::<Result<Vec<_>, _>>()?;
    while names.pop_if(|name| name.is_empty()).is_some() {}
    let mut columns = Columns::default();
    for (index, name) in names.into_iter().enumerate() {
        match name {
            "" => columns.place(&format!("column_{}", index + 1), |_| true)?,
            name => columns.place(name, |_| true)?,
        };
    }
    Ok(columns)
}

fn cells_of(record: &ByteRecord, width: usize, widest: usize) -> Result<Vec<Cell<'_>>, String> {
    let found = record.len();
    let has_surplus = record.iter().skip(width).any(|cell| !cell.trim_ascii().is_empty());
    if found < width || found > widest || has_surplus {
        let hint =
            if found > width { "; put values that hold the separator in quotes" } else { "" };
        return Err(format!("the row has {found} fields and the header has {width}{hint}"));
    }
    texts(record).take(width).map(|text| Ok(Cell::Text(text?.into()))).collect()
}

fn texts(record: &ByteRecord) -> impl Iterator<Item = Result<&str, String>> {
    record.iter().map(|cell| str::from_utf8(cell).map(str::trim).map_err(|_| NOT_UTF8.to_owned()))
}
