use serde_json::{Value, json};

use crate::Capability;

/// Something to ask the client. Its key names it among the questions of one call.
#[derive(Clone, Debug)]
pub struct Question {
    pub key: String,
    pub capability: Capability,
    pub params: Value,
}

impl Question {
    /// Asks the user to fill in a form. The answer has `action` and, if accepted, `content`.
    pub fn form(key: &str, message: &str, schema: Value) -> Self {
        let params = json!({ "message": message, "requestedSchema": schema });
        Self { key: key.into(), capability: Capability::Elicitation, params }
    }

    /// Asks the client's model. The answer has `content`.
    pub fn sample(key: &str, prompt: &str, max_tokens: u32) -> Self {
        let message = json!({ "role": "user", "content": { "type": "text", "text": prompt } });
        let params = json!({ "messages": [message], "maxTokens": max_tokens });
        Self { key: key.into(), capability: Capability::Sampling, params }
    }

    /// Asks for the client's folders. The answer has `roots`.
    pub fn roots(key: &str) -> Self {
        Self { key: key.into(), capability: Capability::Roots, params: json!({}) }
    }

    pub(crate) fn is_answered_by(&self, result: &Value) -> bool {
        match self.capability {
            Capability::Elicitation => result["action"].is_string(),
            Capability::Sampling => !result["content"].is_null(),
            Capability::Roots => result["roots"].is_array(),
        }
    }
}
