//! Tools that show each kind of result and schema.

use geomcp_toolkit::{Content, Error, NoArguments, Output, ResourceContents, Tool};
use serde_json::{Map, Value, json};

use crate::media;

fn returning(name: &str, description: &str, blocks: Vec<Content>) -> Tool {
    Tool::quick(name, description, move |_, _: NoArguments| {
        std::future::ready(Ok(Output::Content(blocks.clone())))
    })
}

fn echoing(name: &str, description: &str, schema: Value) -> Tool {
    let echo = async |_, arguments: Map<String, Value>| Output::json(&arguments);
    Tool::quick(name, description, echo).input_schema(schema)
}

pub fn tools() -> Vec<Tool> {
    let embedded = |uri, mime_type, text| Content::Resource {
        resource: ResourceContents::text(uri, mime_type, text),
    };
    let text = Content::text("This is a simple text response for testing.");
    let resource = embedded("test://embedded-resource", "text/plain", "An embedded resource.");
    let mixed = vec![
        Content::text("Multiple content types test:"),
        media::image(),
        embedded("test://mixed-content-resource", "application/json", r#"{"value":123}"#),
    ];
    let mirrored = json!({
        "type": "object",
        "properties": { "region": { "type": "string", "x-mcp-header": "Region" } },
    });
    vec![
        returning("test_simple_text", "Return text.", vec![text]),
        returning("test_image_content", "Return an image.", vec![media::image()]),
        returning("test_audio_content", "Return audio.", vec![media::audio()]),
        returning("test_embedded_resource", "Return a resource.", vec![resource]),
        returning("test_multiple_content_types", "Return several kinds of content.", mixed),
        Tool::quick("test_error_handling", "Always fail.", async |_, _: NoArguments| {
            Err(Error::failed("This tool intentionally returns an error for testing"))
        }),
        echoing("test_custom_header", "Echo an argument that is mirrored in a header.", mirrored),
        echoing("json_schema_2020_12_tool", "Echo arguments of a rich schema.", rich_schema()),
    ]
}

fn rich_schema() -> Value {
    let text = json!({ "type": "string" });
    let requires = |name| json!({ "required": [name] });
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {
            "address": {
                "$anchor": "addressDef",
                "type": "object",
                "properties": { "street": text, "city": text },
            },
        },
        "properties": {
            "name": text,
            "address": { "$ref": "#/$defs/address" },
            "contactMethod": { "type": "string", "enum": ["phone", "email"] },
            "phone": text,
            "email": text,
        },
        "allOf": [{ "anyOf": [requires("phone"), requires("email")] }],
        "if": { "properties": { "contactMethod": { "const": "phone" } }, "required": ["contactMethod"] },
        "then": requires("phone"),
        "else": requires("email"),
        "additionalProperties": false,
    })
}
