use std::{collections::HashMap, sync::Arc};

use futures::future::BoxFuture;
use geomcp_protocol::Manifest;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    Announcer, Context, Error, Handler, Output, Prompt, Resource, Result, TenantPrompts, Tool,
};

const MAX_COMPLETIONS: usize = 100;

/// A request for the next piece of a download.
pub struct Download<T> {
    /// What was given to [`Context::link`].
    pub request: T,
    /// The `next` of the piece before; none for the first.
    pub position: Option<String>,
}

/// A piece of a download, of at most 900 kB.
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// None after the last piece.
    pub next: Option<String>,
}

type Pull = dyn Fn(Context, &[u8], Option<String>) -> Result<BoxFuture<'static, Result<Chunk>>>
    + Send
    + Sync;
type Watch = dyn Fn(Arc<dyn Announcer>) -> BoxFuture<'static, ()> + Send + Sync;

/// Tools, prompts and resources that are enabled, deployed and scaled together.
#[derive(Default)]
pub struct Toolset {
    instructions: String,
    tools: Vec<Tool>,
    prompts: Vec<Prompt>,
    tenant_prompts: Option<Box<dyn TenantPrompts>>,
    resources: Vec<Resource>,
    downloads: HashMap<&'static str, Box<Pull>>,
    watch: Option<Box<Watch>>,
}

impl Toolset {
    /// `instructions` tell a model how the tools work together.
    pub fn new(instructions: &str) -> Self {
        Self { instructions: instructions.into(), ..Self::default() }
    }

    pub fn tools(mut self, tools: impl IntoIterator<Item = Tool>) -> Self {
        self.tools.extend(tools);
        self
    }

    pub fn prompts(mut self, prompts: impl IntoIterator<Item = Prompt>) -> Self {
        self.prompts.extend(prompts);
        self
    }

    pub fn tenant_prompts(mut self, prompts: impl TenantPrompts) -> Self {
        self.tenant_prompts = Some(Box::new(prompts));
        self
    }

    pub fn resources(mut self, resources: impl IntoIterator<Item = Resource>) -> Self {
        self.resources.extend(resources);
        self
    }

    /// Serves the links made under `name`. Each piece may be asked of another worker.
    pub fn download<T: DeserializeOwned>(
        mut self,
        name: &'static str,
        handler: impl Handler<Download<T>, Chunk>,
    ) -> Self {
        let pull = move |cx, request: &[u8], position| {
            Ok(handler.call(cx, Download { request: serde_json::from_slice(request)?, position }))
        };
        self.downloads.insert(name, Box::new(pull));
        self
    }

    /// Runs `watch` on each worker for as long as it serves, to announce outside changes.
    pub fn watch<Fut: Future<Output = ()> + Send + 'static>(
        mut self,
        watch: impl Fn(Arc<dyn Announcer>) -> Fut + Send + Sync + 'static,
    ) -> Self {
        self.watch = Some(Box::new(move |announcer| Box::pin(watch(announcer))));
        self
    }
}

/// What a worker calls. Arguments are JSON text, and empty if the client sent none.
impl Toolset {
    pub fn manifest(&self) -> Manifest {
        Manifest {
            instructions: self.instructions.clone(),
            tools: self.tools.iter().map(|tool| tool.spec.clone()).collect(),
            prompts: self.prompts.iter().map(|prompt| prompt.spec.clone()).collect(),
            has_tenant_prompts: self.tenant_prompts.is_some(),
            resources: self.resources.iter().map(|resource| resource.spec.clone()).collect(),
        }
    }

    pub async fn run_watch(&self, announcer: Arc<dyn Announcer>) {
        if let Some(watch) = &self.watch {
            watch(announcer).await;
        }
    }

    pub async fn call_tool(&self, cx: Context, name: &str, arguments: &[u8]) -> Result<Output> {
        match self.tools.iter().find(|tool| tool.spec.name == name) {
            Some(tool) => tool.call(cx, arguments).await,
            // Edges list from the newest manifest, so this worker is the older half of a deploy.
            None => Err(Error::Unavailable(format!("this worker has no tool `{name}`; try again"))),
        }
    }

    pub async fn list_tenant_prompts(&self, cx: &Context) -> Result<Value> {
        let prompts = self.load_tenant_prompts(cx).await?;
        Ok(json!({ "prompts": prompts.iter().map(|prompt| &prompt.spec).collect::<Vec<_>>() }))
    }

    pub async fn get_prompt(&self, cx: Context, name: &str, arguments: &[u8]) -> Result<Value> {
        let mut loaded = Vec::new();
        let prompt = self.find_prompt(&cx, name, &mut loaded).await?;
        let messages = prompt.render(cx, arguments).await?;
        Ok(json!({ "description": prompt.spec.description, "messages": messages }))
    }

    pub async fn read_resource(&self, cx: Context, uri: &str) -> Result<Value> {
        let resource = self.resources.iter().find(|resource| resource.spec.capture(uri).is_some());
        let resource = resource.ok_or_else(|| Error::NotFound(format!("no resource at {uri}")))?;
        Ok(json!({ "contents": [resource.read(cx, uri).await?] }))
    }

    /// Completes an argument of the prompt, or of the resource template, that `target` names.
    pub async fn complete(&self, cx: &Context, target: &str, argument: &[u8]) -> Result<Value> {
        #[derive(Deserialize)]
        struct Argument {
            name: String,
            value: String,
        }
        let Argument { name, value } = serde_json::from_slice(argument)
            .map_err(|error| Error::invalid(format!("unreadable `argument`: {error}")))?;
        let mut loaded = Vec::new();
        let offered = match self.resources.iter().find(|resource| resource.spec.uri == target) {
            Some(resource) => Some(&resource.suggestions),
            None => self.find_prompt(cx, target, &mut loaded).await?.suggestions.get(&name),
        };
        let typed = value.to_lowercase();
        let mut values: Vec<_> = offered
            .into_iter()
            .flatten()
            .filter(|v| v.to_lowercase().starts_with(&typed))
            .collect();
        let total = values.len();
        values.truncate(MAX_COMPLETIONS);
        let has_more = total > values.len();
        Ok(json!({ "completion": { "values": values, "total": total, "hasMore": has_more } }))
    }

    pub async fn pull(
        &self,
        cx: Context,
        name: &str,
        request: &[u8],
        position: Option<String>,
    ) -> Result<Chunk> {
        let pull = self.downloads.get(name);
        let pull = pull.ok_or_else(|| Error::NotFound(format!("no download named {name}")))?;
        pull(cx, request, position)?.await
    }

    async fn load_tenant_prompts(&self, cx: &Context) -> Result<Vec<Prompt>> {
        match &self.tenant_prompts {
            Some(prompts) => prompts.list(cx).await,
            None => Ok(Vec::new()),
        }
    }

    async fn find_prompt<'a>(
        &'a self,
        cx: &Context,
        name: &str,
        loaded: &'a mut Vec<Prompt>,
    ) -> Result<&'a Prompt> {
        let is_named = |prompt: &&Prompt| prompt.spec.name == name;
        if let Some(prompt) = self.prompts.iter().find(is_named) {
            return Ok(prompt);
        }
        *loaded = self.load_tenant_prompts(cx).await?;
        loaded
            .iter()
            .find(is_named)
            .ok_or_else(|| Error::invalid(format!("unknown prompt `{name}`")))
    }
}
