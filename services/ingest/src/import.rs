//! One import from its first byte to its report, whichever protocol carries it.

use std::{fmt::Display, io, sync::Arc, time::Duration};

use axum::body::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use geomcp_gate::{Denial, Entry};
use geomcp_geo::store;
use geomcp_wire::ingest::{ImportOptions, ImportReport};
use tokio::{
    sync::{mpsc, watch},
    task::spawn_blocking,
};

use crate::{
    Caller, Error, Ingest,
    admission::Place,
    mapping::Mapping,
    passes::{Passes, Progress},
    upload::Upload,
};

/// Postgres spends five times as long on an event as the parsers do, and on one core a statement.
const BATCHES_AT_ONCE: usize = 2;

/// Only deleting events or a larger plan makes room, so a client should not try again soon.
const RETRY_WHEN_FULL: Duration = Duration::from_secs(3600);

pub struct Import {
    work: Arc<Work>,
    entry: Entry,
}

struct Work {
    caller: Caller,
    options: ImportOptions,
    requested: Mapping,
    passes: Passes,
    /// Held until the last thread of the import has ended.
    _place: Place,
}

impl Import {
    /// Takes in the file. Dropping the receiver that comes with the import stops its threads.
    pub async fn receive(
        ingest: &Ingest,
        caller: Caller,
        options: ImportOptions,
        chunks: impl Stream<Item = Result<Bytes, impl Display>>,
    ) -> Result<(Self, watch::Receiver<Progress>), Error> {
        let mut entry = caller.entry("events/import", &options.source);
        let receiving = async {
            let requested = Mapping::from_options(&options)?;
            let place = ingest.admission.admit(caller.db.name()).await?;
            Ok((requested, place, Upload::receive(chunks, ingest.settings.max_file_bytes).await?))
        };
        let (requested, _place, upload) = caller.attempt(&mut entry, receiving).await?;
        let (progress, watcher) = watch::channel(Progress::default());
        let passes =
            Passes { upload, limits: ingest.settings, sought: requested.sought(), progress };
        let work = Arc::new(Work { caller, options, requested, passes, _place });
        Ok((Self { work, entry }, watcher))
    }

    pub async fn run(self) -> Result<ImportReport, Error> {
        let Self { work, mut entry } = self;
        let report = work.caller.attempt(&mut entry, work.clone().run()).await?;
        let ImportReport { source, inserted, updated, rejected, dry_run, .. } = &report;
        let counts = format!("{inserted} inserted, {updated} updated, {rejected} rejected");
        entry.about(&format!("{source}: {}", if *dry_run { "dry run" } else { &counts })).end("ok");
        Ok(report)
    }
}

impl Work {
    /// Each batch commits by itself, so an import that stops midway can simply be run again.
    async fn run(self: Arc<Self>) -> Result<ImportReport, Error> {
        let this = self.clone();
        let (checked, mut report) =
            spawn_blocking(move || this.passes.check(&this.requested, &this.options)).await??;
        if report.dry_run {
            return Ok(report);
        }
        let (sender, mut batches) = mpsc::channel(1);
        let this = self.clone();
        let reading = spawn_blocking(move || {
            let abandoned = |_| Error::Internal(io::ErrorKind::BrokenPipe.into());
            this.passes.batches(&checked, |batch| sender.blocking_send(batch).map_err(abandoned))
        });
        let (db, source) = (&self.caller.db, &report.source.clone());
        let most = self.caller.principal.plan.stored_events();
        let mut writes = stream::poll_fn(move |context| batches.poll_recv(context))
            .map(|batch| async move { store::upsert(db, source, &batch, most).await })
            .buffer_unordered(BATCHES_AT_ONCE);
        while let Some(written) = writes.try_next().await? {
            let written = written.ok_or_else(|| Denial::Limit {
                name: "stored_events",
                allowance: format!("{most}; the import stopped, and kept what it had stored"),
                retry_after: RETRY_WHEN_FULL,
            })?;
            report.inserted += written.inserted;
            report.updated += written.updated;
            report.unchanged += written.unchanged;
        }
        reading.await??;
        if report.rows > report.rejected || report.rows == 0 {
            store::record_import(db, source).await?;
        }
        Ok(report)
    }
}
