//! Finds the rows of a file that repeat another's key, without holding the keys in memory: they
//! are spread by hash over temporary files, which are then sorted one at a time.

use std::io::{self, BufWriter, Read, Seek, Write};

use geomcp_geo::event::NewEvent;
use sha2::{Digest, Sha256};
use tempfile::SpooledTempFile;

const BUCKETS: usize = 64;
/// A bucket stays in memory up to this size, so most imports touch no disk.
const SPOOL_BYTES: usize = 32 * 1024;
const ENTRIES_AT_ONCE: usize = 64 * 1024;
const KEY_BYTES: usize = 16;
/// The key's hash, the revision time and the position, each in an order that sorts as bytes.
type Entry = [u8; KEY_BYTES + 16];

pub struct RepeatFinder {
    buckets: Vec<BufWriter<SpooledTempFile>>,
    events: u64,
}

/// Of the events with one key, the latest revision stands, and of those the last in the file.
pub struct Repeats {
    /// One bit an event.
    standing: Vec<u64>,
    pub count: u64,
}

impl RepeatFinder {
    pub fn new() -> Self {
        let bucket = |_| BufWriter::new(SpooledTempFile::new(SPOOL_BYTES));
        Self { buckets: (0..BUCKETS).map(bucket).collect(), events: 0 }
    }

    pub fn add(&mut self, event: &NewEvent) -> io::Result<()> {
        let hash = Sha256::digest(&event.external_id);
        let revision = event.revised_at.map_or(0, |time| time.as_microsecond().abs_diff(i64::MIN));
        let bucket = &mut self.buckets[usize::from(hash[0]) % BUCKETS];
        bucket.write_all(&hash[..KEY_BYTES])?;
        bucket.write_all(&revision.to_be_bytes())?;
        bucket.write_all(&self.events.to_be_bytes())?;
        self.events += 1;
        Ok(())
    }

    pub fn finish(self) -> io::Result<Repeats> {
        let mut repeats =
            Repeats { standing: vec![0; self.events.div_ceil(64) as usize], count: self.events };
        for bucket in self.buckets {
            let mut file = bucket.into_inner().map_err(io::IntoInnerError::into_error)?;
            let mut unread = file.stream_position()? as usize / size_of::<Entry>();
            file.rewind()?;
            let mut entries: Vec<Entry> = Vec::new();
            // In parts, because a file whose rows share a few keys fills a few buckets.
            while unread > 0 {
                let (kept, part) = (entries.len(), unread.min(ENTRIES_AT_ONCE));
                entries.resize(kept + part, Entry::default());
                file.read_exact(entries[kept..].as_flattened_mut())?;
                entries.sort_unstable_by(|a, b| b.cmp(a));
                entries.dedup_by(|a, b| a[..KEY_BYTES] == b[..KEY_BYTES]);
                unread -= part;
            }
            for entry in entries {
                let position =
                    u64::from_be_bytes(*entry.last_chunk().expect("an entry ends with one"));
                repeats.standing[(position / 64) as usize] |= 1 << (position % 64);
                repeats.count -= 1;
            }
        }
        Ok(repeats)
    }
}

impl Repeats {
    /// Whether the event that was added at this position is the one to store.
    pub fn stands(&self, position: u64) -> bool {
        self.standing
            .get((position / 64) as usize)
            .is_some_and(|bits| bits >> (position % 64) & 1 == 1)
    }
}
