//! The tenant's templates as MCP prompts.

use std::future::ready;

use async_trait::async_trait;
use geomcp_geo::prompts::{Template, templates};
use geomcp_toolkit::{Content, Context, Prompt, PromptMessage, Result, TenantPrompts};

use crate::{Geo, error::Failure, resources::region_codes};

#[async_trait]
impl TenantPrompts for Geo {
    async fn list(&self, cx: &Context) -> Result<Vec<Prompt>> {
        let templates = templates(&self.db(cx)).await.map_err(|error| Failure::from(error).0)?;
        Ok(templates.iter().map(prompt).collect())
    }
}

fn prompt(template: &Template) -> Prompt {
    let own = template.clone();
    let render =
        move |_, values| ready(Ok(vec![PromptMessage::user(Content::text(own.render(&values)))]));
    let description = format!("{} ({})", template.title, template.category);
    let prompt = Prompt::new(&template.slug, &description, render).title(&template.title);
    template.variables().into_iter().fold(prompt, |prompt, name| {
        let prompt = prompt.required(name, &name.replace(['_', '-'], " "));
        if name == "region" { prompt.suggest(name, region_codes()) } else { prompt }
    })
}
