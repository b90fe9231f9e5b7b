//! Reads arguments as models and hosts really send them, without ever guessing at a meaning.

use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};

use crate::{Error, Result, did_you_mean};

/// n8n adds these to the arguments of every call.
const HOST_EXTRAS: [&str; 5] = ["toolCallId", "sessionId", "action", "chatInput", "tool"];

pub fn parse<T: DeserializeOwned>(schema: &Value, json: &[u8]) -> Result<T> {
    let mut arguments = match json {
        b"" => Value::Object(Map::new()),
        json => serde_json::from_slice(json)
            .map_err(|error| Error::invalid(format!("unreadable arguments: {error}")))?,
    };
    conform(schema, &mut arguments, "arguments")?;
    if !arguments.is_object() {
        return Err(Error::invalid("the arguments must be a JSON object"));
    }
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        Error::InvalidArguments(match error.path().iter().len() {
            0 => error.inner().to_string(),
            _ => format!("`{}`: {}", error.path(), error.inner()),
        })
    })
}

fn conform(schema: &Value, value: &mut Value, name: &str) -> Result<()> {
    if let Some(converted) = convert(schema, value) {
        *value = converted;
    }
    match value {
        Value::Object(members) => conform_members(schema, members),
        Value::Array(items) => {
            items.iter_mut().try_for_each(|item| conform(&schema["items"], item, name))
        }
        _ => check(schema, value, name),
    }
}

/// The same value in the type that the schema wants, where nothing is lost on the way.
fn convert(schema: &Value, value: &Value) -> Option<Value> {
    match (schema["type"].as_str()?, value) {
        ("string", Value::String(text)) => {
            let options = schema["enum"].as_array()?.iter();
            options
                .into_iter()
                .find(|o| o.as_str().is_some_and(|o| o.eq_ignore_ascii_case(text)))
                .cloned()
        }
        ("string", Value::Number(number)) => Some(number.to_string().into()),
        ("integer", Value::Number(number)) => whole(number),
        (kind, Value::String(text)) => match (kind, serde_json::from_str(text).ok()?) {
            ("integer", Value::Number(number)) => whole(&number),
            ("number", parsed @ Value::Number(_))
            | ("boolean", parsed @ Value::Bool(_))
            | ("array", parsed @ Value::Array(_))
            | ("object", parsed @ Value::Object(_)) => Some(parsed),
            _ => None,
        },
        _ => None,
    }
}

fn whole(number: &Number) -> Option<Value> {
    const EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let float = number.as_f64()?;
    (float.fract() == 0.0 && float.abs() < EXACT_BELOW).then(|| (float as i64).into())
}

fn conform_members(schema: &Value, members: &mut Map<String, Value>) -> Result<()> {
    let Some(properties) = schema["properties"].as_object() else { return Ok(()) };
    let is_required = |name: &str| {
        schema["required"].as_array().is_some_and(|names| names.contains(&name.into()))
    };
    members.retain(|name, value| {
        let is_unused = value.is_null() || (*value == "" || *value == "null") && !is_required(name);
        let is_extra = HOST_EXTRAS.contains(&name.as_str()) && !properties.contains_key(name);
        !is_unused && !is_extra
    });
    for (name, value) in members {
        match properties.get(name) {
            Some(property) => conform(property, value, name)?,
            None if schema["additionalProperties"].is_object() => {}
            // Ignoring a misspelt filter would silently widen the query.
            None => return Err(unknown_argument(name, properties)),
        }
    }
    Ok(())
}

fn unknown_argument(name: &str, properties: &Map<String, Value>) -> Error {
    let known: Vec<&str> = properties.keys().map(String::as_str).collect();
    let advice = match did_you_mean(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "there are no arguments".into(),
        None => format!("the arguments are {}", known.join(", ")),
    };
    Error::InvalidArguments(format!("unknown argument `{name:.64}`; {advice}"))
}

/// Checks a scalar here because serde loses the name of a field that was flattened.
fn check(schema: &Value, value: &Value, name: &str) -> Result<()> {
    let must_be = |what: String| {
        let given = value.to_string();
        Err(Error::InvalidArguments(format!("`{name}` must be {what}, not {given:.64}")))
    };
    if let Some(options) = schema["enum"].as_array()
        && !options.contains(value)
    {
        return must_be(format!("one of {}", schema["enum"]));
    }
    match schema["type"].as_str() {
        Some("string") if !value.is_string() => return must_be("a string".into()),
        Some("number") if !value.is_number() => return must_be("a number".into()),
        Some("integer") if value.is_f64() || !value.is_number() => {
            return must_be("a whole number".into());
        }
        Some("boolean") if !value.is_boolean() => return must_be("true or false".into()),
        _ => {}
    }
    match (value.as_f64(), schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        (Some(number), Some(least), _) if number < least => must_be(format!("at least {least}")),
        (Some(number), _, Some(most)) if number > most => must_be(format!("at most {most}")),
        _ => Ok(()),
    }
}
