use geomcp_protocol::ResourceSpec;
use percent_encoding::percent_decode_str;

use crate::{Context, Handler, ResourceContents, Result};

pub struct ResourceRequest {
    pub uri: String,
    /// What stands for the template's variable, decoded. Empty if there is none.
    pub variable: String,
    mime_type: String,
}

impl ResourceRequest {
    pub fn text(&self, text: impl Into<String>) -> ResourceContents {
        ResourceContents::text(&self.uri, &self.mime_type, text)
    }

    pub fn json(&self, value: &impl serde::Serialize) -> Result<ResourceContents> {
        Ok(self.text(serde_json::to_string(value)?))
    }

    pub fn blob(&self, bytes: &[u8]) -> ResourceContents {
        ResourceContents::blob(&self.uri, &self.mime_type, bytes)
    }
}

pub struct Resource {
    pub(crate) spec: ResourceSpec,
    pub(crate) suggestions: Vec<String>,
    handler: Box<dyn Handler<ResourceRequest, ResourceContents>>,
}

impl Resource {
    /// A JSON resource, or a template if `uri` holds one `{variable}`.
    pub fn new(
        uri: &str,
        name: &str,
        description: &str,
        handler: impl Handler<ResourceRequest, ResourceContents>,
    ) -> Self {
        let spec = ResourceSpec {
            uri: uri.into(),
            name: name.into(),
            description: description.into(),
            mime_type: "application/json".into(),
        };
        Self { spec, suggestions: Vec::new(), handler: Box::new(handler) }
    }

    /// An MCP App: a page at a `ui://` address, which loads nothing from elsewhere.
    pub fn view(uri: &str, name: &str, description: &str, html: &'static str) -> Self {
        let read =
            move |_: Context, request: ResourceRequest| async move { Ok(request.text(html)) };
        Self::new(uri, name, description, read).mime_type(ResourceSpec::VIEW_MIME_TYPE)
    }

    pub fn mime_type(mut self, mime_type: &str) -> Self {
        self.spec.mime_type = mime_type.into();
        self
    }

    /// The values that completion offers for the variable.
    pub fn suggest(mut self, values: impl IntoIterator<Item: ToString>) -> Self {
        self.suggestions = values.into_iter().map(|value| value.to_string()).collect();
        self
    }

    pub(crate) async fn read(&self, cx: Context, uri: &str) -> Result<ResourceContents> {
        let variable = percent_decode_str(self.spec.capture(uri).unwrap_or_default());
        let request = ResourceRequest {
            uri: uri.into(),
            variable: variable.decode_utf8_lossy().into(),
            mime_type: self.spec.mime_type.clone(),
        };
        self.handler.call(cx, request).await
    }
}
