//! One import from its first byte to its report, whichever protocol carries it.

use std::{fmt::Display, io, sync::Arc};

use axum::body::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use geomcp_db::TenantDb;
use geomcp_geo::store;
use geomcp_wire::ingest::{ImportOptions, ImportReport};
use tokio::{
    sync::{mpsc, watch},
    task::spawn_blocking,
};

use crate::{
    Error, Ingest,
    admission::Place,
    mapping::Mapping,
    passes::{Passes, Progress},
    upload::Upload,
};

/// Postgres spends five times as long on an event as the parsers do, and on one core a statement.
const BATCHES_AT_ONCE: usize = 2;

pub struct Import {
    db: TenantDb,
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
        db: TenantDb,
        options: ImportOptions,
        chunks: impl Stream<Item = Result<Bytes, impl Display>>,
    ) -> Result<(Self, watch::Receiver<Progress>), Error> {
        let requested = Mapping::from_options(&options)?;
        let place = ingest.admission.admit(db.name()).await?;
        let upload = Upload::receive(chunks, ingest.settings.max_file_bytes).await?;
        let (progress, watcher) = watch::channel(Progress::default());
        let passes =
            Passes { upload, limits: ingest.settings, sought: requested.sought(), progress };
        Ok((Self { db, options, requested, passes, _place: place }, watcher))
    }

    /// Each batch commits by itself, so an import that stops midway can simply be run again.
    pub async fn run(self) -> Result<ImportReport, Error> {
        let import = Arc::new(self);
        let this = import.clone();
        let (checked, mut report) =
            spawn_blocking(move || this.passes.check(&this.requested, &this.options)).await??;
        if report.dry_run {
            return Ok(report);
        }
        let (sender, mut batches) = mpsc::channel(1);
        let this = import.clone();
        let reading = spawn_blocking(move || {
            let abandoned = |_| Error::Internal(io::ErrorKind::BrokenPipe.into());
            this.passes.batches(&checked, |batch| sender.blocking_send(batch).map_err(abandoned))
        });
        let (db, source) = (&import.db, &report.source.clone());
        let mut writes = stream::poll_fn(move |context| batches.poll_recv(context))
            .map(|batch| async move { store::upsert(db, source, &batch).await })
            .buffer_unordered(BATCHES_AT_ONCE);
        while let Some(written) = writes.try_next().await? {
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
