use geomcp_toolkit::{Content, Context, Prompt, PromptArguments, PromptMessage, Result};

use crate::history::Handle;

const TOPICS: [&str; 5] = ["arithmetic", "algebra", "geometry", "logarithms", "trigonometry"];
const LEVELS: [&str; 3] = ["beginner", "intermediate", "advanced"];
const HISTORY_ID: &str = "Without a session: the history_id of an earlier result.";

pub fn all() -> [Prompt; 3] {
    [
        Prompt::new("explain-calculation", "Explain a calculation step by step.", explain)
            .optional("calculation", "What to explain; the latest calculation by default.")
            .optional("level", "The reader's level.")
            .optional("history_id", HISTORY_ID)
            .suggest("level", LEVELS),
        Prompt::new("generate-problems", "Write practice problems with answers.", generate)
            .optional("topic", "What to practise.")
            .optional("level", "The learner's level.")
            .optional("count", "How many problems; 5 by default.")
            .suggest("topic", TOPICS)
            .suggest("level", LEVELS),
        Prompt::new("calculator-tutor", "Start a lesson that builds on the history.", tutor)
            .optional("topic", "What to learn.")
            .optional("level", "The learner's level.")
            .optional("history_id", HISTORY_ID)
            .suggest("topic", TOPICS)
            .suggest("level", LEVELS),
    ]
}

fn or<'a>(arguments: &'a PromptArguments, name: &str, default: &'a str) -> &'a str {
    arguments.get(name).map_or(default, String::as_str)
}

async fn recap(cx: &Context, arguments: &PromptArguments) -> Result<String> {
    Ok(Handle { history_id: arguments.get("history_id").cloned() }.load(cx).await?.recap())
}

fn say(text: String) -> Result<Vec<PromptMessage>> {
    Ok(vec![PromptMessage::user(Content::text(text))])
}

async fn explain(cx: Context, arguments: PromptArguments) -> Result<Vec<PromptMessage>> {
    let recap = recap(&cx, &arguments).await?;
    let calculation = or(&arguments, "calculation", "my latest calculation");
    let level = or(&arguments, "level", LEVELS[0]);
    say(format!("Explain {calculation} step by step, at {level} level. {recap}"))
}

async fn generate(_: Context, arguments: PromptArguments) -> Result<Vec<PromptMessage>> {
    let (count, topic) = (or(&arguments, "count", "5"), or(&arguments, "topic", TOPICS[0]));
    let level = or(&arguments, "level", LEVELS[0]);
    say(format!(
        "Write {count} {topic} problems at {level} level. Check each answer with the calculator, \
         and list the answers after the last problem."
    ))
}

async fn tutor(cx: Context, arguments: PromptArguments) -> Result<Vec<PromptMessage>> {
    let recap = recap(&cx, &arguments).await?;
    let (topic, level) = (or(&arguments, "topic", TOPICS[0]), or(&arguments, "level", LEVELS[0]));
    say(format!(
        "Tutor me in {topic} at {level} level. Ask one question at a time, and build on what I \
         have done. {recap}"
    ))
}
