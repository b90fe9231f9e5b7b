//! Prompts and resources.

use geomcp_toolkit::{
    Content, Context, Prompt, PromptArguments, PromptMessage, Resource, ResourceContents,
    ResourceRequest, Result,
};
use serde_json::json;

use crate::{media, questions::field};

pub const WATCHED_URI: &str = "test://watched-resource";

fn say<const N: usize>(blocks: [Content; N]) -> Result<Vec<PromptMessage>> {
    Ok(blocks.map(PromptMessage::user).into())
}

pub fn prompts() -> Vec<Prompt> {
    vec![
        Prompt::new("test_simple_prompt", "A prompt without arguments.", async |_, _| {
            say([Content::text("This is a simple prompt for testing.")])
        }),
        Prompt::new("test_prompt_with_arguments", "A prompt with two arguments.", with_arguments)
            .required("arg1", "The first.")
            .required("arg2", "The second.")
            .suggest("arg1", ["paris", "park", "party"]),
        Prompt::new(
            "test_prompt_with_embedded_resource",
            "A prompt with a resource.",
            with_resource,
        )
        .required("resourceUri", "The resource's URI."),
        Prompt::new("test_prompt_with_image", "A prompt with an image.", async |_, _| {
            say([media::image(), Content::text("Please analyze the image above.")])
        }),
        Prompt::new(
            "test_input_required_result_prompt",
            "A prompt that asks first.",
            with_question,
        ),
    ]
}

async fn with_arguments(_: Context, given: PromptArguments) -> Result<Vec<PromptMessage>> {
    let (first, second) = (&given["arg1"], &given["arg2"]);
    say([Content::text(format!("Prompt with arguments: arg1='{first}', arg2='{second}'"))])
}

async fn with_resource(_: Context, given: PromptArguments) -> Result<Vec<PromptMessage>> {
    let resource = ResourceContents::text(&given["resourceUri"], "text/plain", "Embedded content.");
    say([Content::Resource { resource }, Content::text("Please process the resource above.")])
}

async fn with_question(cx: Context, _: PromptArguments) -> Result<Vec<PromptMessage>> {
    let answer = cx.ask(field("user_context", "Which context?", "context", "string"))?;
    say([Content::text(format!("Use this context: {}", answer["content"]["context"]))])
}

pub fn resources() -> Vec<Resource> {
    let text = async |_, request: ResourceRequest| {
        Ok(request.text("This is the content of the static text resource."))
    };
    let image = async |_, request: ResourceRequest| Ok(request.blob(media::PIXEL));
    let data = async |_, request: ResourceRequest| {
        let id = &request.variable;
        request
            .json(&json!({ "id": id, "templateTest": true, "data": format!("Data for ID: {id}") }))
    };
    vec![
        Resource::new("test://static-text", "text", "Fixed text.", text).mime_type("text/plain"),
        Resource::new("test://static-binary", "image", "One pixel.", image).mime_type("image/png"),
        Resource::new(WATCHED_URI, "watched", "Text to subscribe to.", text)
            .mime_type("text/plain"),
        Resource::new("test://template/{id}/data", "data", "Data for any id.", data),
    ]
}
