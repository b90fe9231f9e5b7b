//! The bytes of a file, of standard input or of a URL.

use std::{io, path::Path, time::Duration};

use anyhow::{Context, ensure};
use axum::body::Bytes;
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use geomcp_runtime::http_client;
use percent_encoding::percent_decode_str;
use reqwest::Url;
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;

pub const STANDARD_INPUT: &str = "-";
const CHUNK_BYTES: usize = 256 * 1024;
const FEED_TIMEOUT: Duration = Duration::from_secs(60);
/// The National Weather Service, for one, refuses clients that do not name themselves.
const USER_AGENT: &str = concat!("geomcp/", env!("CARGO_PKG_VERSION"));

pub struct Input {
    pub file_name: String,
    pub chunks: BoxStream<'static, io::Result<Bytes>>,
}

impl Input {
    pub async fn open(location: &str) -> anyhow::Result<Self> {
        match Url::parse(location) {
            _ if location == STANDARD_INPUT => Ok(Self::reading(tokio::io::stdin(), String::new())),
            Ok(url) if ["http", "https"].contains(&url.scheme()) => Self::fetch(url).await,
            _ => Self::file(Path::new(location)).await,
        }
    }

    async fn file(path: &Path) -> anyhow::Result<Self> {
        let file = tokio::fs::File::open(path).await;
        let file = file.with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(!path.is_dir(), "{} is a folder; import its files one at a time", path.display());
        Ok(Self::reading(file, path.file_name().unwrap_or_default().display().to_string()))
    }

    async fn fetch(url: Url) -> anyhow::Result<Self> {
        let last_segment = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let file_name = percent_decode_str(last_segment).decode_utf8_lossy().into_owned();
        let client = http_client().user_agent(USER_AGENT).read_timeout(FEED_TIMEOUT).build()?;
        let response = client.get(url).send().await.and_then(reqwest::Response::error_for_status);
        // Some feeds take their key in the URL, and this may run into a log.
        let response =
            response.map_err(reqwest::Error::without_url).context("cannot fetch the feed")?;
        let broke_off = |error: reqwest::Error| {
            io::Error::other(format!("the feed broke off: {}", error.without_url()))
        };
        Ok(Self { file_name, chunks: response.bytes_stream().map_err(broke_off).boxed() })
    }

    fn reading(reader: impl AsyncRead + Send + 'static, file_name: String) -> Self {
        Self { file_name, chunks: ReaderStream::with_capacity(reader, CHUNK_BYTES).boxed() }
    }
}
