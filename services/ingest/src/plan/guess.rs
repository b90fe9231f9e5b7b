//! A mapping for a file that is no known feed, from common column names.

use super::{Binding, binding};
use crate::{
    mapping::{COMMON_NAMES, Field, Inputs, Mapping},
    read::Columns,
    survey::Profile,
};

/// Numbers from here on may be epoch times or dates such as 20240131.
const LEAST_NUMERIC_TIME: f64 = 1e7;

pub fn mapping(requested: &Mapping, columns: &Columns, profiles: &[Profile]) -> Mapping {
    let chosen = binding::bind(requested, columns);
    let whole_columns = chosen.values().flatten().filter(|binding| !binding.is_template);
    let mut taken: Vec<usize> = whole_columns.map(Binding::first_column).collect();
    let mut guessed = Mapping::default();
    for (&field, inputs) in &COMMON_NAMES.fields {
        let is_needless = match field {
            Field::Location => guessed.fields.contains_key(&Field::Lat),
            Field::TimeOfDay => {
                let times =
                    binding::bind(&requested.over(&guessed), columns).remove(&Field::OccurredAt);
                times.iter().flatten().any(|time| profiles[time.first_column()].has_times_of_day)
            }
            _ => false,
        };
        if is_needless || requested.fields.contains_key(&field) {
            continue;
        }
        let candidates = inputs.as_slice().iter().filter_map(|input| {
            let column = Binding::new(input, columns)?.first_column();
            let fit = match input.is_template {
                true => Some(Fit::Plausible),
                false => fit(field, &input.written, &profiles[column]),
            };
            (!taken.contains(&column)).then_some((fit?, column, input))
        });
        if let Some((_, column, input)) = candidates.min_by_key(|(fit, ..)| *fit) {
            taken.push(column);
            guessed.fields.insert(field, Inputs::One(input.clone()));
        }
    }
    guessed
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Plausible,
    /// Better than nothing: its rows get a reason each.
    LastResort,
}

fn fit(field: Field, name: &str, profile: &Profile) -> Option<Fit> {
    let is_epoch = profile.largest_number >= LEAST_NUMERIC_TIME;
    let has_times = profile.dates > 0 || is_epoch;
    let suits = match field {
        Field::OccurredAt if !has_times => return Some(Fit::LastResort),
        Field::TimeOfDay => !has_times && profile.values > 0,
        Field::EndsAt | Field::RevisedAt => has_times,
        Field::Timezone => profile.values > 0,
        Field::Location => profile.has_locations || name == "geometry",
        // Elsewhere "region" means a province or a sea.
        Field::Region => name != "region" || !profile.has_other_than_countries,
        _ if profile.values == 0 => return Some(Fit::LastResort),
        _ => true,
    };
    suits.then_some(Fit::Plausible)
}
