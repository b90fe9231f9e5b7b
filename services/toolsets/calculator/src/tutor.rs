//! The tools that ask, explain and advise.

use geomcp_toolkit::{Capability, Context, Error, Output, Question, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    arithmetic::Binary,
    calculate::{WithHandle, record},
    formulas::{self, FORMULAS},
    stats::counted,
};

pub fn tools() -> [Tool; 3] {
    let solve = "Solve a problem of two numbers. If it is unclear, the user is asked about it.";
    let explain = "Explain a formula from formulas://library, beside the recent calculations.";
    let assist = "Answer a question about a calculation, a formula or the history so far.";
    [
        counted("solve_math_problem", solve, solve_math_problem),
        counted("explain_formula", explain, explain_formula).read_only(),
        counted("calculator_assistant", assist, calculator_assistant).read_only(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Problem {
    /// The problem in words, such as "what is 12 times 4?".
    problem: String,
}

async fn solve_math_problem(cx: Context, arguments: WithHandle<Problem>) -> Result<Output> {
    let problem = &arguments.input.problem;
    let binary = match Binary::find_in(problem) {
        Some(binary) => binary,
        None if cx.can_ask(Capability::Elicitation) => ask_for_details(&cx, problem)?,
        None => {
            return Err(Error::failed(
                "Which two numbers, and which operation? Ask the user, then restate the problem \
                 in the form \"12 times 4\", or use `calculate`.",
            ));
        }
    };
    record(&cx, &arguments.handle, binary.evaluate()).await
}

fn ask_for_details(cx: &Context, problem: &str) -> Result<Binary> {
    let form = json!({
        "type": "object",
        "properties": {
            "a": { "type": "number", "title": "First number" },
            "op": { "type": "string", "title": "Operation", "enum": ["add", "subtract", "multiply", "divide"] },
            "b": { "type": "number", "title": "Second number" },
        },
        "required": ["a", "op", "b"],
    });
    let message = format!("Which calculation answers \"{problem:.200}\"?");
    let mut answer = cx.ask(Question::form("calculation", &message, form))?;
    if answer["action"] != "accept" {
        return Err(Error::failed("the user did not say which calculation is meant"));
    }
    serde_json::from_value(answer["content"].take())
        .map_err(|error| Error::Failed(format!("the user's answer does not fit the form: {error}")))
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    /// The formula's name, such as "quadratic formula".
    formula: String,
}

async fn explain_formula(cx: Context, arguments: WithHandle<Named>) -> Result<Output> {
    let formula = formulas::named_in(&arguments.input.formula).ok_or_else(|| {
        Error::Failed(format!("the library has: {}", FORMULAS.map(|known| known.name).join(", ")))
    })?;
    let mut explained = json!(formula);
    explained["history"] = arguments.handle.load(&cx).await?.recap().into();
    Output::json(&explained)
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// The question, in words.
    query: String,
}

async fn calculator_assistant(cx: Context, arguments: WithHandle<Query>) -> Result<Output> {
    let query = &arguments.input.query;
    let recap = arguments.handle.load(&cx).await?.recap();
    let answer = if let Some(binary) = Binary::find_in(query) {
        binary.evaluate().map_err(Error::Failed)?.to_string()
    } else if let Some(formula) = formulas::named_in(query) {
        format!("{}. {}", formula.formula, formula.explanation)
    } else if cx.can_ask(Capability::Sampling) {
        let prompt = format!("Answer briefly, as a mathematics tutor. {recap}\n\n{query:.2000}");
        let sampled = cx.ask(Question::sample("answer", &prompt, 400))?;
        let text = sampled["content"]["text"].as_str();
        text.ok_or_else(|| Error::failed("the client's model answered without text"))?.into()
    } else {
        "I can work out \"12 times 4\" and explain the formulas in formulas://library. Use \
         `advanced_calculate` for powers, roots, logarithms and trigonometry."
            .into()
    };
    Output::json(&json!({ "answer": answer, "history": recap }))
}
