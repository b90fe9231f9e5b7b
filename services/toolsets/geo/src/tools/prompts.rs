use std::collections::BTreeSet;

use geomcp_geo::prompts::{Template, templates};
use geomcp_toolkit::{Context, Output, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    Geo,
    advice::listed,
    error::{Result, handler},
    render::fitting,
};

pub fn tool(geo: &Geo) -> Tool {
    let description = "List this account's prompt templates for briefings and analyses, by title. \
        Replace each {{variable}} in a template, then follow it.";
    Tool::quick("get_prompts", description, handler(geo, get_prompts)).title("Prompt templates")
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// Only this category, such as briefing, analysis or data.
    category: Option<String>,
}

async fn get_prompts(geo: Geo, cx: Context, Arguments { category }: Arguments) -> Result<Output> {
    let all = templates(&geo.db(&cx)).await?;
    let wanted = category.map(|category| category.trim().to_lowercase());
    let is_wanted =
        |t: &&Template| wanted.as_ref().is_none_or(|wanted| t.category.to_lowercase() == *wanted);
    let show = |t: &Template| {
        json!({
            "slug": t.slug, "title": t.title, "category": t.category, "template": t.template,
            "variables": t.variables(),
        })
    };
    let prompts: Vec<_> = all.iter().filter(is_wanted).map(show).collect();
    let shown = fitting(&prompts, cx.result_bytes());
    let mut result = json!({ "prompts": prompts[..shown] });
    if prompts.is_empty() || shown < prompts.len() {
        let categories = listed(all.iter().map(|t| &t.category).collect::<BTreeSet<_>>());
        let note = format!(
            "Showing {shown} of {} templates. The categories are {categories}.",
            prompts.len()
        );
        result["notes"] = json!([note]);
    }
    Ok(Output::json(&result)?)
}
