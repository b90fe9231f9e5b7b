//! An event as one line of JSON.

use geomcp_geo::{event::Point, field::Field, row::Event};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{
    column::{Cell, Column},
    members,
};
use crate::error::{Result, invalid};

const MAX_SELECTED: usize = 100;

/// Which parts of an event to write. By default all of them.
#[derive(Default)]
pub struct Shape {
    selection: Option<Selection>,
    /// Adds `distance_km` from here.
    pub centre: Option<Point>,
}

#[derive(Default)]
struct Selection {
    columns: Vec<Column>,
    fields: Vec<Field>,
    whole_payload: bool,
}

impl Shape {
    pub fn around(centre: Option<Point>) -> Self {
        Self { selection: None, centre }
    }

    /// The id and a comma list of columns, payload fields or `payload`.
    pub fn select(list: &str) -> Result<Self> {
        let mut selection = Selection { columns: vec![Column::Id], ..Selection::default() };
        if list.split(',').count() > MAX_SELECTED {
            return invalid(format!("`fields` names more than {MAX_SELECTED} fields"));
        }
        for name in list.split(',').map(str::trim) {
            match (name, Column::named(name)) {
                (_, Some(column)) => selection.columns.push(column),
                ("payload", _) => selection.whole_payload = true,
                ("" | "distance_km", _) => {}
                _ => match Field::parse(name)? {
                    field if selection.fields.contains(&field) => {}
                    field => selection.fields.push(field),
                },
            }
        }
        Ok(Self { selection: Some(selection), centre: None })
    }

    pub fn fields(&self) -> &[Field] {
        self.selection.as_ref().map_or(&[], |selection| &selection.fields)
    }

    pub fn write(&self, event: &Event, out: &mut Vec<u8>) {
        out.push(b'{');
        // Written out for each column, so that its name and kind are constants. As a loop this was
        // the worker's hottest code.
        macro_rules! columns {
            ($($index:literal)*) => {{
                const { assert!([$($index),*].len() == Column::ALL.len()) };
                $(self.write_column(Column::ALL[$index], event, out);)*
            }};
        }
        columns!(0 1 2 3 4 5 6 7 8 9 10 11);
        if let Some((centre, point)) = self.centre.zip(event.point) {
            out.extend_from_slice(b",\"distance_km\":");
            write_value(&((centre.distance_km(point) * 1000.0).round() / 1000.0), out);
        }
        match self.selection.as_ref().filter(|only| !only.whole_payload) {
            None => {
                out.extend_from_slice(b",\"payload\":");
                write_on_one_line(event.payload, out);
            }
            Some(only) if only.fields.is_empty() => {}
            Some(only) => write_fields(event.payload, &only.fields, out),
        }
        out.push(b'}');
    }

    #[inline(always)]
    fn write_column(&self, (column, name): (Column, &str), event: &Event, out: &mut Vec<u8>) {
        let is_wanted = self.selection.as_ref().is_none_or(|only| only.columns.contains(&column));
        if let Some(cell) = column.of(event).filter(|_| is_wanted) {
            // The id comes first, and always.
            out.extend_from_slice(if column == Column::Id { b"\"" } else { b",\"" });
            out.extend_from_slice(name.as_bytes());
            out.extend_from_slice(b"\":");
            write_cell(&cell, out);
        }
    }
}

#[inline(always)]
fn write_cell(cell: &Cell, out: &mut Vec<u8>) {
    match cell {
        Cell::Text(text) => write_value(text, out),
        Cell::Number(number) => write_value(number, out),
        Cell::Composed(first, rest) => {
            write_value(first, out);
            out.pop();
            rest.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
            out.push(b'"');
        }
        Cell::Id(..) | Cell::Time(_) => {
            out.push(b'"');
            cell.write_plain(out);
            out.push(b'"');
        }
    }
}

fn write_fields(payload: &str, fields: &[Field], out: &mut Vec<u8>) {
    let all = members(payload);
    let nested = |field: &Field| {
        let mut steps = field.name().split('.');
        let outer = *all.get(steps.next()?)?;
        steps.try_fold(outer, |outer, step| match step.parse::<usize>() {
            Ok(index) if outer.get().starts_with('[') => {
                serde_json::from_str::<Vec<&RawValue>>(outer.get()).ok()?.get(index).copied()
            }
            _ => members(outer.get()).remove(step),
        })
    };
    out.extend_from_slice(b",\"payload\":{");
    let start = out.len();
    for field in fields {
        let Some(value) = all.get(field.name()).copied().or_else(|| nested(field)) else {
            continue;
        };
        if out.len() > start {
            out.push(b',');
        }
        write_value(&field.name(), out);
        out.push(b':');
        write_on_one_line(value.get(), out);
    }
    out.push(b'}');
}

pub fn write_value(value: &impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("strings and numbers serialise");
}

/// In valid JSON a raw line break can only be white space.
fn write_on_one_line(json: &str, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend_from_slice(json.as_bytes());
    for line_break in memchr::memchr2_iter(b'\n', b'\r', json.as_bytes()) {
        out[start + line_break] = b' ';
    }
}
