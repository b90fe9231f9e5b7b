//! The mapping that a request asks for.

use geomcp_wire::ingest::ImportOptions;
use serde::de::{DeserializeOwned, value::StrDeserializer};

use super::{Field, Input, Inputs, Mapping};
use crate::{Error, value::quoted};

impl Mapping {
    pub fn from_options(options: &ImportOptions) -> Result<Self, Error> {
        let file: Self = toml::from_str(&options.mapping)
            .map_err(|error| Error::invalid(format!("the mapping is not valid: {error}")))?;
        let mut flags = Self {
            source: Some(options.source.clone()).filter(|source| !source.is_empty()),
            date_order: choice("--date-order", &options.date_order)?,
            decimal: choice("--decimal", &options.decimal)?,
            epoch: choice("--epoch", &options.epoch)?,
            ..Self::default()
        };
        for (field, column) in assignments("--map", &options.map)? {
            let inputs = match column {
                "" => Inputs::Several(Vec::new()),
                _ => Inputs::One(Input::try_from(column.to_owned()).map_err(Error::Invalid)?),
            };
            flags.fields.insert(field, inputs);
        }
        for (field, value) in assignments("--set", &options.set)? {
            flags.defaults.insert(field, value.to_owned());
        }
        Ok(Self { recognize: file.recognize.clone(), ..flags.over(&file) })
    }
}

fn assignments<'a>(option: &str, texts: &'a [String]) -> Result<Vec<(Field, &'a str)>, Error> {
    let mut pairs = Vec::new();
    for text in texts {
        let malformed = || Error::invalid(format!("{option} {} lacks a `=`", quoted(text)));
        let (name, value) = text.split_once('=').ok_or_else(malformed)?;
        pairs.push((name.trim().to_lowercase(), value.trim()));
    }
    let has_date = pairs.iter().any(|(name, _)| name == "date" || name == "occurred_at");
    let mut fields: Vec<(Field, &str)> = Vec::new();
    for (name, value) in pairs {
        let field = match name.as_str() {
            "time" if has_date => Field::TimeOfDay,
            "time" => Field::OccurredAt,
            name => named(option, name)?,
        };
        if fields.iter().any(|(other, _)| *other == field) {
            return Err(Error::invalid(format!("{option} gives {field} twice")));
        }
        fields.push((field, value));
    }
    Ok(fields)
}

fn choice<T: DeserializeOwned>(option: &str, name: &str) -> Result<Option<T>, Error> {
    (!name.is_empty()).then(|| named(option, &name.to_lowercase())).transpose()
}

fn named<T: DeserializeOwned>(option: &str, name: &str) -> Result<T, Error> {
    T::deserialize(StrDeserializer::<serde::de::value::Error>::new(name)).map_err(|error| {
        Error::invalid(format!("{option}: {}", error.to_string().replace("variant", "name")))
    })
}
