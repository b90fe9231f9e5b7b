/// An MCP revision. Every difference between revisions is a method here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

use Revision::*;

impl Revision {
    /// Newest first.
    pub const ALL: [Self; 5] = [V2026_07_28, V2025_11_25, V2025_06_18, V2025_03_26, V2024_11_05];
    /// What a request that names no revision is taken to speak.
    pub const ASSUMED: Self = V2025_03_26;

    pub fn as_str(self) -> &'static str {
        match self {
            V2024_11_05 => "2024-11-05",
            V2025_03_26 => "2025-03-26",
            V2025_06_18 => "2025-06-18",
            V2025_11_25 => "2025-11-25",
            V2026_07_28 => "2026-07-28",
        }
    }

    pub fn parse(version: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.as_str() == version)
    }

    /// The answer to `initialize`: the client's choice if it has sessions, else the newest that has.
    pub fn negotiate(requested: Option<&str>) -> Self {
        requested.map_or(Self::ASSUMED, |version| {
            Self::parse(version).filter(|revision| !revision.is_stateless()).unwrap_or(V2025_11_25)
        })
    }

    /// No sessions, event ids or server requests: each request describes its client, a disconnect
    /// cancels, and results carry `resultType`.
    pub fn is_stateless(self) -> bool {
        self >= V2026_07_28
    }

    pub fn has_batches(self) -> bool {
        self == V2025_03_26
    }

    /// Whether a stream may open with an event that has an id and no data, and close early.
    pub fn has_priming(self) -> bool {
        self == V2025_11_25
    }

    pub fn has_structured_content(self) -> bool {
        self >= V2025_06_18
    }

    pub fn has_audio(self) -> bool {
        self >= V2025_03_26
    }

    pub fn has_elicitation(self) -> bool {
        self >= V2025_06_18
    }

    /// Whether a client asks for a task with the `task` parameter.
    pub fn has_opt_in_tasks(self) -> bool {
        self == V2025_11_25
    }

    /// Whether bad arguments are a tool result, which the model reads, or a JSON-RPC error.
    pub fn reports_bad_arguments_in_result(self) -> bool {
        self >= V2025_11_25
    }

    pub fn missing_resource_code(self) -> i32 {
        if self.is_stateless() { crate::code::INVALID_PARAMS } else { crate::code::NO_RESOURCE }
    }
}
