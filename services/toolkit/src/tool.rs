use std::time::Duration;

use futures::future::BoxFuture;
use geomcp_protocol::{Lane, ToolSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Capability, Content, Context, Handler, Result, TaskSupport, arguments, schema::plain_schema,
};

const DURABLE_DEADLINE: Duration = Duration::from_secs(600);
const QUICK_DEADLINE: Duration = Duration::from_secs(30);

/// What a tool returns.
pub enum Output {
    /// A JSON object, already serialised on one line, of at most
    /// [`MAX_RESULT_BYTES`](crate::MAX_RESULT_BYTES).
    Json(String),
    Content(Vec<Content>),
}

impl Output {
    pub fn json(object: &impl Serialize) -> Result<Self> {
        Ok(Self::Json(serde_json::to_string(object)?))
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::Content(vec![Content::text(text)])
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

type Run =
    dyn Fn(Context, &Value, &[u8]) -> Result<BoxFuture<'static, Result<Output>>> + Send + Sync;

pub struct Tool {
    pub(crate) spec: ToolSpec,
    run: Box<Run>,
}

impl Tool {
    /// A tool on the durable lane. The doc comments of `A`'s fields describe its arguments.
    pub fn new<A: DeserializeOwned + JsonSchema>(
        name: &str,
        description: &str,
        handler: impl Handler<A, Output>,
    ) -> Self {
        let spec = ToolSpec {
            name: name.into(),
            title: None,
            description: description.into(),
            input_schema: plain_schema::<A>(),
            output_schema: None,
            read_only: false,
            lane: Lane::Durable,
            tasks: TaskSupport::Optional,
            needs: Vec::new(),
            deadline: DURABLE_DEADLINE,
            listed_first: false,
            view: None,
        };
        let run = move |cx, schema: &Value, json: &[u8]| {
            Ok(handler.call(cx, arguments::parse(schema, json)?))
        };
        Self { spec, run: Box::new(run) }
    }

    /// A read-only tool that normally answers in milliseconds. It starts on the quick lane, has
    /// 30 seconds in all, and does not run as a task.
    pub fn quick<A: DeserializeOwned + JsonSchema>(
        name: &str,
        description: &str,
        handler: impl Handler<A, Output>,
    ) -> Self {
        let mut tool = Self::new(name, description, handler).read_only();
        tool.spec.lane = Lane::Quick;
        tool.tasks(TaskSupport::Forbidden).deadline(QUICK_DEADLINE)
    }

    pub fn title(mut self, title: &str) -> Self {
        self.spec.title = Some(title.into());
        self
    }

    pub fn read_only(mut self) -> Self {
        self.spec.read_only = true;
        self
    }

    /// Replaces the schema made from the arguments' type.
    pub fn input_schema(mut self, schema: Value) -> Self {
        self.spec.input_schema = schema;
        self
    }

    /// Publishes the shape of the result. Clients check results against it, and it has no nulls,
    /// so leave out a field that has no value.
    pub fn returns<T: JsonSchema>(mut self) -> Self {
        self.spec.output_schema = Some(plain_schema::<T>());
        self
    }

    pub fn tasks(mut self, support: TaskSupport) -> Self {
        self.spec.tasks = support;
        self
    }

    /// Refuses the call at the edge if the client lacks the capability.
    pub fn needs(mut self, capability: Capability) -> Self {
        self.spec.needs.push(capability);
        self
    }

    /// The time from a call's arrival to its failure, queueing and questions included.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.spec.deadline = deadline;
        self
    }

    pub fn listed_first(mut self) -> Self {
        self.spec.listed_first = true;
        self
    }

    /// Has hosts with MCP Apps show its results in a [`Resource::view`](crate::Resource::view).
    pub fn view(mut self, uri: &str) -> Self {
        self.spec.view = Some(uri.into());
        self
    }

    pub(crate) async fn call(&self, cx: Context, arguments: &[u8]) -> Result<Output> {
        (self.run)(cx, &self.spec.input_schema, arguments)?.await
    }
}
