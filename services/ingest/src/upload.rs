//! An upload is kept in a temporary file, because it is read three times.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Read},
    os::unix::fs::FileExt,
    pin::pin,
    time::Duration,
};

use axum::body::Bytes;
use futures::{Stream, StreamExt};
use tokio::io::{AsyncWriteExt, BufWriter};

use crate::Error;

/// A sender that is silent this long gives up its place.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const WRITE_BYTES: usize = 256 * 1024;

/// The file has no name, so nothing is left behind however the process ends.
pub struct Upload {
    file: File,
    pub bytes: u64,
}

impl Upload {
    pub async fn receive(
        chunks: impl Stream<Item = Result<Bytes, impl Display>>,
        max_bytes: u64,
    ) -> Result<Self, Error> {
        let file = tokio::fs::File::from_std(tempfile::tempfile()?);
        let mut writer = BufWriter::with_capacity(WRITE_BYTES, file);
        let mut chunks = pin!(chunks);
        let mut bytes = 0;
        let stalled = |_| Error::invalid(format!("the upload stalled for {IDLE_TIMEOUT:?}"));
        while let Some(chunk) =
            tokio::time::timeout(IDLE_TIMEOUT, chunks.next()).await.map_err(stalled)?
        {
            let chunk =
                chunk.map_err(|error| Error::invalid(format!("the upload broke off: {error}")))?;
            bytes += chunk.len() as u64;
            if bytes > max_bytes {
                return Err(Error::TooLarge(format!(
                    "the file has more than {max_bytes} bytes; split it"
                )));
            }
            writer.write_all(&chunk).await?;
        }
        writer.flush().await?;
        Ok(Self { file: writer.into_inner().into_std().await, bytes })
    }

    /// Reads from the start. `on_read` learns the position, and may stop the reading.
    pub fn reader(&self, mut on_read: impl FnMut(u64) -> io::Result<()>) -> impl Read {
        let mut position = 0;
        crate::read::ReadWith(move |buffer: &mut [u8]| {
            let count = self.file.read_at(buffer, position)?;
            position += count as u64;
            on_read(position)?;
            Ok(count)
        })
    }
}
