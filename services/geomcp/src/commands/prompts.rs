//! `geomcp prompts`.

use std::io::Write;

use geomcp_ingest::PROMPTS_PATH;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::json;

use super::ingest;
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum PromptsCommand {
    /// Print the tenant's templates and the starter set, as JSON
    List,
    /// Create or replace a template
    Set {
        /// Its name: lower-case letters, digits, - and _
        slug: String,
        /// Its text, with variables written {{name}}; - reads standard input
        template: String,
        /// What a client shows in its list of prompts
        #[arg(long)]
        title: String,
        /// The group that it is listed in [default: general]
        #[arg(long)]
        category: Option<String>,
    },
    /// Delete a template
    Delete {
        /// Its name
        slug: String,
    },
}

impl PromptsCommand {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<()> {
        let path =
            |slug: &str| format!("{PROMPTS_PATH}/{}", utf8_percent_encode(slug, NON_ALPHANUMERIC));
        let request = match self {
            Self::List => ingest::request(settings, Method::GET, PROMPTS_PATH)?,
            Self::Set { slug, mut template, title, category } => {
                if template == "-" {
                    template = std::io::read_to_string(std::io::stdin())?;
                }
                let draft = json!({ "title": title, "category": category, "template": template });
                ingest::request(settings, Method::PUT, &path(&slug))?.json(&draft)
            }
            Self::Delete { slug } => ingest::request(settings, Method::DELETE, &path(&slug))?,
        };
        let answer = ingest::send(settings, request).await?.text().await?;
        if !answer.is_empty() {
            writeln!(std::io::stdout(), "{answer}")?;
        }
        Ok(())
    }
}
