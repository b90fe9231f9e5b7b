use std::collections::{BTreeMap, HashMap};

use crate::{plan::Plan, survey::Sighting, value::quoted};

const EVENT_TYPES_COMPARED: usize = 1000;

/// What was assumed about rows that were still imported, counted by column.
#[derive(Default)]
pub struct Remarks {
    counts: BTreeMap<(Option<usize>, &'static str), (u64, Sighting)>,
    event_types: HashMap<String, String>,
}

impl Remarks {
    pub fn add(&mut self, column: Option<usize>, message: &'static str, row: u64, value: &str) {
        self.counts.entry((column, message)).or_insert_with(|| (0, Sighting::new(row, value))).0 +=
            1;
    }

    /// Whether an earlier row had this event type in another case or punctuation.
    pub fn is_respelled(&mut self, event_type: &str) -> bool {
        let loose = crate::read::loose_name(event_type);
        match self.event_types.get(&loose) {
            Some(first) => first != event_type,
            None if self.event_types.len() == EVENT_TYPES_COMPARED => false,
            None => self.event_types.insert(loose, event_type.to_owned()).is_some(),
        }
    }

    pub fn into_notes(self, plan: &Plan) -> impl Iterator<Item = String> {
        self.counts.into_iter().map(|((column, message), (count, first))| {
            let column =
                column.map(|index| format!("column {}: ", quoted(&plan.columns[index].name)));
            format!("{}{message} ({count} in all, first {first})", column.unwrap_or_default())
        })
    }
}
