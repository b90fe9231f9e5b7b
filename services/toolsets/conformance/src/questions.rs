//! Tools that ask the client something.

use geomcp_toolkit::{Capability, Context, NoArguments, Output, Question, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

/// A form with one required field.
pub fn field(key: &str, message: &str, name: &str, kind: &str) -> Question {
    let schema =
        json!({ "type": "object", "properties": { name: { "type": kind } }, "required": [name] });
    Question::form(key, message, schema)
}

pub fn user_name() -> Question {
    field("user_name", "What is your name?", "name", "string")
}

pub fn greet(cx: &Context) -> Result<Output> {
    let answer = cx.ask(user_name())?;
    Ok(Output::text(format!("Hello, {}!", answer["content"]["name"].as_str().unwrap_or("you"))))
}

/// A tool that asks one question and returns the answer after `label`.
pub fn asking(name: &str, label: &'static str, question: Question) -> Tool {
    let capability = question.capability;
    let ask = move |cx: Context, _: NoArguments| {
        let answer = cx.ask(question.clone());
        std::future::ready(answer.map(|answer| Output::text(format!("{label}: {answer}"))))
    };
    Tool::new(name, "Ask one question and return the answer.", ask).needs(capability)
}

pub fn tools() -> Vec<Tool> {
    let capital = Question::sample("capital_question", "What is the capital of France?", 100);
    let confirm = field("confirm", "Please confirm", "ok", "boolean");
    let form = |properties| {
        Question::form(
            "form",
            "Fill this in.",
            json!({ "type": "object", "properties": properties }),
        )
    };
    vec![
        Tool::new("test_sampling", "Send a prompt to the client's model.", sample),
        Tool::new("test_elicitation", "Ask the user for a name and an address.", elicit),
        asking("test_elicitation_sep1034_defaults", "Elicitation completed", form(defaults())),
        asking("test_elicitation_sep1330_enums", "Elicitation completed", form(enums())),
        asking("test_missing_capability", "Sampled", capital.clone()),
        asking("test_streaming_elicitation", "Answered", user_name()),
        asking("test_input_required_result_sampling", "Sampled", capital),
        asking("test_input_required_result_list_roots", "Roots", Question::roots("client_roots")),
        asking("test_input_required_result_request_state", "state-ok", confirm.clone()),
        asking("test_input_required_result_tampered_state", "state-ok", confirm),
        Tool::quick("test_input_required_result_elicitation", "Greet the user by name.", {
            async |cx: Context, _: NoArguments| greet(&cx)
        }),
        Tool::quick(
            "test_input_required_result_multiple_inputs",
            "Ask three things at once.",
            at_once,
        ),
        Tool::quick("test_input_required_result_multi_round", "Ask two things in turn.", in_turn),
        Tool::quick("test_input_required_result_capabilities", "Ask what can be asked.", if_able),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Sample {
    /// What to send to the model.
    prompt: String,
}

async fn sample(cx: Context, Sample { prompt }: Sample) -> Result<Output> {
    let answer = cx.ask(Question::sample("sample", &prompt, 100))?;
    Ok(Output::text(format!("LLM response: {}", answer["content"]["text"].as_str().unwrap_or(""))))
}

#[derive(Deserialize, JsonSchema)]
struct Elicit {
    /// What to show the user.
    message: String,
}

async fn elicit(cx: Context, Elicit { message }: Elicit) -> Result<Output> {
    let schema = json!({
        "type": "object",
        "properties": { "username": { "type": "string" }, "email": { "type": "string" } },
        "required": ["username", "email"],
    });
    Ok(Output::text(format!(
        "User response: {}",
        cx.ask(Question::form("user", &message, schema))?
    )))
}

fn greeting() -> Question {
    Question::sample("greeting", "Generate a greeting", 50)
}

async fn at_once(cx: Context, _: NoArguments) -> Result<Output> {
    let answers = cx.ask_all([user_name(), greeting(), Question::roots("client_roots")])?;
    Ok(Output::text(json!(answers).to_string()))
}

async fn in_turn(cx: Context, _: NoArguments) -> Result<Output> {
    let name = cx.ask(field("step1", "Step 1: What is your name?", "name", "string"))?;
    let color =
        cx.ask(field("step2", "Step 2: What is your favorite color?", "color", "string"))?;
    Ok(Output::text(format!("{} likes {}", name["content"]["name"], color["content"]["color"])))
}

async fn if_able(cx: Context, _: NoArguments) -> Result<Output> {
    let question = if cx.can_ask(Capability::Elicitation) { user_name() } else { greeting() };
    Ok(Output::text(cx.ask(question)?.to_string()))
}

fn defaults() -> Value {
    json!({
        "name": { "type": "string", "default": "John Doe" },
        "age": { "type": "integer", "default": 30 },
        "score": { "type": "number", "default": 95.5 },
        "status": { "type": "string", "enum": ["active", "inactive", "pending"], "default": "active" },
        "verified": { "type": "boolean", "default": true },
    })
}

fn enums() -> Value {
    let plain = json!({ "type": "string", "enum": ["option1", "option2", "option3"] });
    let titled =
        [1, 2, 3].map(|n| json!({ "const": format!("value{n}"), "title": format!("Choice {n}") }));
    json!({
        "untitledSingle": plain,
        "titledSingle": { "type": "string", "oneOf": titled },
        "legacyEnum": { "type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"] },
        "untitledMulti": { "type": "array", "items": plain },
        "titledMulti": { "type": "array", "items": { "anyOf": titled } },
    })
}
