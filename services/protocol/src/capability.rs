use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Map, Value};

use crate::Revision;

/// Something that a server can ask of a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Capability {
    Elicitation,
    Sampling,
    Roots,
}

impl Capability {
    pub fn name(self) -> &'static str {
        match self {
            Self::Elicitation => "elicitation",
            Self::Sampling => "sampling",
            Self::Roots => "roots",
        }
    }

    pub fn method(self) -> &'static str {
        match self {
            Self::Elicitation => "elicitation/create",
            Self::Sampling => "sampling/createMessage",
            Self::Roots => "roots/list",
        }
    }
}

/// What a client declares, in `initialize` or on each request.
#[derive(Default, Deserialize)]
pub struct ClientCapabilities {
    elicitation: Option<Map<String, Value>>,
    sampling: Option<IgnoredAny>,
    roots: Option<IgnoredAny>,
    #[serde(default)]
    extensions: Map<String, Value>,
}

impl ClientCapabilities {
    pub const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

    /// The names of the capabilities that tools may use.
    pub fn usable(&self, revision: Revision) -> Vec<String> {
        // Tools ask with forms. An empty object means forms; `url` alone rules them out.
        let has_forms = self
            .elicitation
            .as_ref()
            .is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"));
        [
            (Capability::Elicitation, has_forms && revision.has_elicitation()),
            (Capability::Sampling, self.sampling.is_some()),
            (Capability::Roots, self.roots.is_some()),
        ]
        .into_iter()
        .filter(|(_, declared)| *declared)
        .map(|(capability, _)| capability.name().to_owned())
        .collect()
    }

    pub fn has_tasks_extension(&self) -> bool {
        self.extensions.contains_key(Self::TASKS_EXTENSION)
    }
}
