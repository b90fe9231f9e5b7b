use std::collections::BTreeMap;

use async_trait::async_trait;
use serde::Serialize;
use serde_json::Value;

use crate::{Content, Context, Error, Handler, PromptArgument, PromptSpec, Result};

pub type PromptArguments = BTreeMap<String, String>;

#[derive(Serialize)]
pub struct PromptMessage {
    role: &'static str,
    content: Content,
}

impl PromptMessage {
    pub fn user(content: Content) -> Self {
        Self { role: "user", content }
    }

    pub fn assistant(content: Content) -> Self {
        Self { role: "assistant", content }
    }
}

pub struct Prompt {
    pub(crate) spec: PromptSpec,
    pub(crate) suggestions: BTreeMap<String, Vec<String>>,
    handler: Box<dyn Handler<PromptArguments, Vec<PromptMessage>>>,
}

impl Prompt {
    pub fn new(
        name: &str,
        description: &str,
        handler: impl Handler<PromptArguments, Vec<PromptMessage>>,
    ) -> Self {
        let spec = PromptSpec {
            name: name.into(),
            title: None,
            description: description.into(),
            arguments: Vec::new(),
        };
        Self { spec, suggestions: BTreeMap::new(), handler: Box::new(handler) }
    }

    pub fn title(mut self, title: &str) -> Self {
        self.spec.title = Some(title.into());
        self
    }

    /// An argument that the handler can count on.
    pub fn required(self, name: &str, description: &str) -> Self {
        self.argument(name, description, true)
    }

    pub fn optional(self, name: &str, description: &str) -> Self {
        self.argument(name, description, false)
    }

    fn argument(mut self, name: &str, description: &str, required: bool) -> Self {
        let (name, description) = (name.into(), description.into());
        self.spec.arguments.push(PromptArgument { name, description, required });
        self
    }

    /// The values that completion offers for an argument.
    pub fn suggest(mut self, argument: &str, values: impl IntoIterator<Item: ToString>) -> Self {
        self.suggestions
            .insert(argument.into(), values.into_iter().map(|v| v.to_string()).collect());
        self
    }

    pub(crate) async fn render(&self, cx: Context, json: &[u8]) -> Result<Vec<PromptMessage>> {
        let given: BTreeMap<String, Value> = match json {
            b"" => BTreeMap::new(),
            json => serde_json::from_slice(json)
                .map_err(|error| Error::invalid(format!("unreadable arguments: {error}")))?,
        };
        let mut arguments = PromptArguments::new();
        for PromptArgument { name, required, .. } in &self.spec.arguments {
            let text = match given.get(name) {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => text.clone(),
                Some(other) => other.to_string(),
            };
            if !text.is_empty() {
                arguments.insert(name.clone(), text);
            } else if *required {
                return Err(Error::invalid(format!("the prompt needs the argument `{name}`")));
            }
        }
        self.handler.call(cx, arguments).await
    }
}

/// Prompts that differ by tenant, such as those kept in a database.
#[async_trait]
pub trait TenantPrompts: Send + Sync + 'static {
    async fn list(&self, cx: &Context) -> Result<Vec<Prompt>>;
}
