//! The tenant console, and the view that chats show for the GEO tools. Each is one HTML file that
//! the build makes from `web/`. See `docs/console.md`.

use axum::{
    Router,
    http::{
        HeaderMap, StatusCode,
        header::{
            CACHE_CONTROL, CONTENT_SECURITY_POLICY, ETAG, IF_NONE_MATCH, X_CONTENT_TYPE_OPTIONS,
        },
    },
    response::{Html, IntoResponse, Response},
    routing::get,
};

/// The MCP App.
pub const APP: &str = include_str!(concat!(env!("OUT_DIR"), "/app.html"));

const CONSOLE: &str = include_str!(concat!(env!("OUT_DIR"), "/console.html"));
const VERSION_TAG: &str = concat!('"', env!("CONSOLE_HASH"), '"');

/// Serves `/console`. The page holds no data, and so needs no credentials.
pub fn router() -> Router {
    Router::new().route("/console", get(console)).route("/console/", get(console))
}

async fn console(request: HeaderMap) -> Response {
    let headers = [
        (ETAG, VERSION_TAG),
        (CACHE_CONTROL, "no-cache"),
        // The page carries the rest of its policy. This part works only as a header.
        (CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    // A proxy that compresses the page puts `W/` before the tag.
    let held = request.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    match held.is_some_and(|tags| tags.contains(VERSION_TAG)) {
        true => (StatusCode::NOT_MODIFIED, headers).into_response(),
        false => (headers, Html(CONSOLE)).into_response(),
    }
}
