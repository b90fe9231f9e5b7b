//! JSON Schemas in the plain subset that every host accepts. Several hide a tool whose schema has
//! `$ref`, a type array, a `true` subschema or an unknown format.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::transform_subschemas};
use serde_json::{Value, json};

pub fn plain_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.with_transform(simplify).into_generator().into_root_schema_for::<T>();
    let root = schema.ensure_object();
    root.shift_remove("title");
    root.shift_remove("description");
    root.entry("properties").or_insert(json!({}));
    schema.to_value()
}

fn simplify(schema: &mut Schema) {
    if schema.as_bool() == Some(false) {
        return;
    }
    schema.ensure_object();
    transform_subschemas(&mut simplify, schema);
    let object = schema.ensure_object();
    object.shift_remove("format");
    object.retain(|_, value| !value.is_null());
    // Doc comments wrap at the source's width, which means nothing to a reader.
    if let Some(Value::String(description)) = object.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    // An `Option` is an optional property; it need not be nullable as well.
    if let Some(Value::Array(types)) = object.get("type")
        && let Some(kind) = types.iter().find(|kind| *kind != "null").cloned()
    {
        object.insert("type".into(), kind);
    }
    if let Some(Value::Array(values)) = object.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(options)) = object.get_mut("anyOf") {
        options.retain(|option| option["type"] != "null");
        if let [Value::Object(only)] = options.as_slice() {
            let only = only.clone();
            object.shift_remove("anyOf");
            for (keyword, value) in only {
                object.entry(keyword).or_insert(value);
            }
        }
    }
    // An enum whose variants have doc comments comes as a union of constants.
    if let Some(Value::Array(options)) = object.get("oneOf")
        && let Some(values) = options.iter().map(constants).collect::<Option<Vec<_>>>()
    {
        object.shift_remove("oneOf");
        object.insert("type".into(), json!("string"));
        object.insert("enum".into(), json!(values.concat()));
    }
}

fn constants(schema: &Value) -> Option<Vec<Value>> {
    schema.get("const").map(|value| vec![value.clone()]).or(schema["enum"].as_array().cloned())
}
