use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};

/// A block of a tool result or a prompt message.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Content {
    Text { text: String },
    Image { data: String, mime_type: String },
    Audio { data: String, mime_type: String },
    Resource { resource: ResourceContents },
}

impl Content {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    pub fn image(bytes: &[u8], mime_type: &str) -> Self {
        Self::Image { data: BASE64_STANDARD.encode(bytes), mime_type: mime_type.into() }
    }

    pub fn audio(bytes: &[u8], mime_type: &str) -> Self {
        Self::Audio { data: BASE64_STANDARD.encode(bytes), mime_type: mime_type.into() }
    }

    /// Audio as an embedded resource, which clients from before audio blocks accept.
    pub fn without_audio(self) -> Self {
        let Self::Audio { data, mime_type } = self else { return self };
        let uri = "attachment://audio".into();
        Self::Resource {
            resource: ResourceContents { uri, mime_type, text: None, blob: Some(data) },
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceContents {
    uri: String,
    mime_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blob: Option<String>,
}

impl ResourceContents {
    pub fn text(uri: &str, mime_type: &str, text: impl Into<String>) -> Self {
        Self { uri: uri.into(), mime_type: mime_type.into(), text: Some(text.into()), blob: None }
    }

    pub fn blob(uri: &str, mime_type: &str, bytes: &[u8]) -> Self {
        let blob = Some(BASE64_STANDARD.encode(bytes));
        Self { uri: uri.into(), mime_type: mime_type.into(), text: None, blob }
    }
}
