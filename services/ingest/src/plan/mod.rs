//! Settles, from a file's survey and the mappings, how every row of it will be read.

mod binding;
mod guess;
mod source;
mod typing;

use std::collections::BTreeMap;

use geomcp_wire::ingest::MappedField;

pub use binding::Binding;
pub use source::source_name;
pub use typing::{Column, Kind};

use crate::{
    Error,
    mapping::{COMMON_NAMES, Field, Mapping},
    read::{Format, Layout},
    survey::{Profile, Survey},
    value::quoted,
};

type Bindings = BTreeMap<Field, Vec<Binding>>;

pub struct Plan {
    pub mapping: Mapping,
    pub bindings: Bindings,
    pub columns: Vec<Column>,
    /// Column indexes by name, so that the order of columns changes no payload and no hash.
    pub sorted: Vec<usize>,
    pub notes: Vec<String>,
}

impl Plan {
    pub fn new(requested: &Mapping, layout: &Layout, mut survey: Survey) -> Result<Self, Error> {
        let columns = &layout.columns;
        survey.profiles.resize_with(columns.names().len(), Profile::default);
        let mut notes = Vec::new();
        if let Format::Table { rows_above_header: skipped @ 1.., .. } = layout.format {
            notes.push(format!("rows above the header were skipped: {skipped}"));
        }
        let mapping = match Mapping::of_known_feed(columns) {
            _ if requested.recognizes(columns) => requested.clone(),
            Some(feed) => requested.over(feed),
            None => requested.over(&guess::mapping(requested, columns, &survey.profiles)),
        };
        let mapping =
            Mapping { severity: mapping.severity.or(COMMON_NAMES.severity.clone()), ..mapping };
        // With no readable row there is nothing to map, as when a live feed is empty.
        let has_values = survey.profiles.iter().any(|profile| profile.values > 0);
        if has_values && !requested.recognizes(columns) {
            binding::require_columns(requested, columns)?;
        }
        let bindings = binding::bind(&mapping, columns);
        let mut plan = Self { mapping, bindings, columns: Vec::new(), sorted: Vec::new(), notes };
        if has_values {
            plan.check_fields(layout)?;
        }
        plan.columns = typing::columns(&mut plan, layout, &survey.profiles)?;
        plan.sorted = (0..plan.columns.len()).collect();
        plan.sorted.sort_by_key(|&index| &columns.names()[index]);
        Ok(plan)
    }

    pub fn fills(&self, field: Field) -> bool {
        self.bindings.contains_key(&field) || self.mapping.defaults.contains_key(&field)
    }

    pub fn bindings(&self, field: Field) -> &[Binding] {
        self.bindings.get(&field).map_or(&[], Vec::as_slice)
    }

    fn check_fields(&mut self, layout: &Layout) -> Result<(), Error> {
        let missing = match (self.fills(Field::Lat), self.fills(Field::Lon)) {
            _ if !self.fills(Field::OccurredAt) => Some(Field::OccurredAt),
            (true, false) => Some(Field::Lon),
            (false, true) => Some(Field::Lat),
            _ => None,
        };
        if let Some(field) = missing {
            return Err(Error::invalid(format!(
                "no column gives {field}; name one with --map {field}=COLUMN. The columns are {}",
                layout.columns.list()
            )));
        }
        if !self.fills(Field::Lat) && !self.fills(Field::Location) {
            self.notes.push(
                "no column gives a location; name them with --map lat=COLUMN --map lon=COLUMN"
                    .into(),
            );
        }
        if !self.fills(Field::ExternalId) {
            self.notes
                .push("no column gives an id, so each event's key is a hash of its row".into());
        }
        Ok(())
    }

    pub fn describe(&self) -> Vec<MappedField> {
        let mut origins: BTreeMap<Field, Vec<String>> = BTreeMap::new();
        for (field, bindings) in &self.bindings {
            origins
                .insert(*field, bindings.iter().map(|binding| binding.written.clone()).collect());
        }
        for (field, value) in &self.mapping.defaults {
            origins.entry(*field).or_default().push(format!("the value {}", quoted(value)));
        }
        let describe = |(field, origins): (Field, Vec<String>)| MappedField {
            field: field.to_string(),
            from: origins.join(", else "),
        };
        origins.into_iter().map(describe).collect()
    }
}
