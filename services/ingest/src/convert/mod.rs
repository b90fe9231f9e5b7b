//! Turns one row into an event, or into the reason for rejecting it.

mod fields;
mod payload;
mod remarks;
mod times;
mod typed;

use std::borrow::Cow;

use geomcp_geo::event::{MAX_TITLE_BYTES, MAX_URL_BYTES, NewEvent};
use serde_json::Value;

pub use remarks::Remarks;

use crate::{
    mapping::{Field, Piece},
    plan::{Binding, Plan},
    read::{Cell, Row},
    value::{self, quoted},
};

pub fn convert(plan: &Plan, row: Row, remarks: &mut Remarks) -> Result<NewEvent, String> {
    let cells = row.cells?;
    let typed = cells.iter().zip(&plan.columns).map(|(cell, column)| {
        typed::typed(cell, column)
            .map_err(|fault| format!("column {} {fault}", quoted(&column.name)))
    });
    let values = typed.collect::<Result<_, _>>()?;
    let consumed = vec![false; cells.len()];
    Conversion { plan, row: row.number, cells, values, consumed, remarks }.event()
}

struct Conversion<'a> {
    plan: &'a Plan,
    row: u64,
    cells: &'a [Cell<'a>],
    values: Vec<Value>,
    /// The cells that a field has replaced.
    consumed: Vec<bool>,
    remarks: &'a mut Remarks,
}

/// A field's value in one row.
struct Found<'a> {
    field: Field,
    text: Cow<'a, str>,
    /// None for a mapping's default.
    column: Option<usize>,
    is_whole_cell: bool,
}

impl<'a> Conversion<'a> {
    fn event(mut self) -> Result<NewEvent, String> {
        let occurred_at = self.time(Field::OccurredAt)?.ok_or_else(|| self.no_time())?;
        let point = self.point()?;

        Ok(NewEvent {
            external_id: self.external_id()?,
            occurred_at,
            ends_at: self.time(Field::EndsAt)?,
            revised_at: self.time(Field::RevisedAt)?,
            point,
            region: self.region(point)?,
            event_type: self.event_type()?,
            severity: self.severity(),
            title: self.text(Field::Title, MAX_TITLE_BYTES)?,
            url: self.text(Field::Url, MAX_URL_BYTES)?,
            // Last, once the fields have taken their cells.
            payload: self.payload()?,
        })
    }

    fn no_time(&self) -> String {
        match self.plan.bindings(Field::OccurredAt) {
            [binding, ..] => format!("there is no date in {}", quoted(&binding.written)),
            [] => "there is no date".to_owned(),
        }
    }

    /// The row's value for a field, or else the mapping's default.
    fn take(&mut self, field: Field) -> Option<Found<'a>> {
        // An empty cell goes too, or `lat: null` would sit in the payloads of some events.
        for binding in self.plan.bindings(field).iter().filter(|binding| !binding.is_template) {
            let index = binding.first_column();
            if self.values.get(index).is_some_and(Value::is_null) {
                self.consumed[index] |= field.replaces_its_column();
            }
        }
        let found = self.find(field).or_else(|| self.default_for(field))?;
        self.consume(&found);
        Some(found)
    }

    fn find(&self, field: Field) -> Option<Found<'a>> {
        let holds_words = matches!(field, Field::EventType | Field::Title | Field::Region);
        self.plan.bindings(field).iter().find_map(|binding| {
            let column = binding.first_column();
            let text: Cow<str> = match binding.is_template {
                true => self.fill(binding)?.into(),
                false => self.cells.get(column)?.text().into(),
            };
            let is_missing = value::is_blank(&text) || !holds_words && value::is_placeholder(&text);
            (!is_missing).then_some(Found {
                field,
                text,
                column: Some(column),
                is_whole_cell: !binding.is_template,
            })
        })
    }

    fn default_for(&self, field: Field) -> Option<Found<'a>> {
        let text = self.plan.mapping.defaults.get(&field).filter(|text| !text.is_empty())?;
        Some(Found { field, text: text.into(), column: None, is_whole_cell: false })
    }

    /// A template has a value only when all its columns do.
    fn fill(&self, template: &Binding) -> Option<String> {
        let mut filled = String::new();
        for piece in &template.pieces {
            match piece {
                Piece::Text(text) => filled.push_str(text),
                Piece::Column { column, width } => {
                    let text = payload::plain_text(self.values.get(*column)?)?;
                    filled.extend(std::iter::repeat_n(
                        '0',
                        usize::from(*width).saturating_sub(text.len()),
                    ));
                    filled.push_str(&text);
                }
            }
        }
        Some(filled)
    }

    fn consume(&mut self, found: &Found) {
        if let Some(index) = found.column.filter(|_| found.is_whole_cell) {
            self.consumed[index] |= found.field.replaces_its_column();
        }
    }

    fn remark(&mut self, found: &Found, message: &'static str) {
        self.remarks.add(found.column, message, self.row, &found.text);
    }

    fn fault(&self, found: &Found, fault: &str) -> String {
        let origin = match found.column.filter(|_| found.is_whole_cell) {
            Some(index) => format!("in column {}", quoted(&self.plan.columns[index].name)),
            None => format!("as {}", found.field),
        };
        format!("{} {origin} {fault}", quoted(&found.text))
    }
}
