//! One JSON object as a row. A GeoJSON feature's properties and an event's payload become columns.

use std::{borrow::Cow, collections::BTreeSet, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{Cell, Columns};

/// An object's members in order, with repeated names kept and values unparsed.
pub struct Members<'a>(pub Vec<(String, &'a RawValue)>);

impl<'a> Members<'a> {
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.get())
    }
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

pub fn cells_of<'a>(
    json: &'a str,
    paths: &BTreeSet<String>,
    columns: &mut Columns,
) -> Result<Vec<Cell<'a>>, String> {
    let members = parse(json)?;
    let mut row = Filling { columns, cells: Vec::new() };
    let is_feature = members.get("type") == Some("\"Feature\"")
        || members.get("properties").and(members.get("geometry")).is_some();
    let nest = if is_feature { "properties" } else { "payload" };
    let nested = members.get(nest).filter(|json| json.starts_with('{')).map(parse).transpose()?;
    let is_nest = |name: &str| (is_feature || nested.is_some()) && name.eq_ignore_ascii_case(nest);
    let inner = nested.as_ref().map_or(&[][..], |nested| &nested.0);
    for (name, value) in members.0.iter().filter(|(name, _)| !is_nest(name)) {
        let is_shadowed = || inner.iter().any(|(key, _)| key.eq_ignore_ascii_case(name));
        match name.as_str() {
            "type" | "bbox" if is_feature => {}
            _ if is_feature && is_shadowed() => row.add(&format!("feature.{name}"), value.get())?,
            _ => row.add(name, value.get())?,
        }
    }
    for (name, value) in inner {
        row.add(name, value.get())?;
    }
    if let Some(height) = members.get("geometry").and_then(third_coordinate) {
        row.add("geometry_z", height)?;
    }
    for path in paths {
        let within_nest = || value_at(members.get(nest)?, path);
        if let Some(value) = value_at(json, path).or_else(within_nest) {
            row.add(path, value)?;
        }
    }
    Ok(row.cells)
}

/// Follows a path such as `origins.0.time`.
fn value_at<'a>(json: &'a str, path: &str) -> Option<&'a str> {
    path.split('.').try_fold(json, |json, step| {
        match serde_json::from_str::<Vec<&RawValue>>(json) {
            Ok(items) => Some(items.get(step.parse::<usize>().ok()?)?.get()),
            Err(_) => parse(json).ok()?.get(step),
        }
    })
}

fn parse(json: &str) -> Result<Members<'_>, String> {
    match json.starts_with('{') {
        true => serde_json::from_str(json)
            .map_err(|error| format!("the row is not valid JSON: {error}")),
        false => Err("the row is not a JSON object".to_owned()),
    }
}

fn third_coordinate(geometry: &str) -> Option<&str> {
    let coordinates = parse(geometry).ok()?.get("coordinates")?;
    let (_, _, height): (f64, f64, &RawValue) = serde_json::from_str(coordinates).ok()?;
    Some(height.get())
}

struct Filling<'a, 'c> {
    columns: &'c mut Columns,
    cells: Vec<Cell<'a>>,
}

impl<'a> Filling<'a, '_> {
    fn add(&mut self, name: &str, json: &'a str) -> Result<(), String> {
        let taken = |index| !matches!(self.cells.get(index), None | Some(Cell::Absent));
        let index = self.columns.place(name, taken)?;
        if self.cells.len() <= index {
            self.cells.resize(index + 1, Cell::Absent);
        }
        self.cells[index] = match json {
            "null" => Cell::Text("".into()),
            _ if json.starts_with('"') => Cell::Text(unquote(json)?),
            _ => Cell::Json(json),
        };
        Ok(())
    }
}

fn unquote(json: &str) -> Result<Cow<'_, str>, String> {
    if !json.contains('\\') {
        return Ok(json[1..json.len() - 1].trim().into());
    }
    let text: String =
        serde_json::from_str(json).map_err(|error| format!("a text is not valid JSON: {error}"))?;
    Ok(text.trim().to_owned().into())
}
