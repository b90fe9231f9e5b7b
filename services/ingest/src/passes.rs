//! The three passes over an upload: survey it, check every row, and hand out the events. They
//! block, and each holds one row or one batch at a time.

use std::{fmt, io};

use geomcp_geo::event::NewEvent;
use geomcp_wire::ingest::{ImportOptions, ImportReport, Rejection};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::{
    Error, Settings,
    convert::{Remarks, convert},
    mapping::{Field, Mapping},
    plan::{Plan, source_name},
    read::{Layout, Row, Sought, read_rows},
    repeats::{RepeatFinder, Repeats},
    survey::Survey,
    upload::Upload,
    value::quoted,
};

const REJECTIONS_LISTED: usize = 1000;
const EVENTS_PREVIEWED: usize = 5;
/// Small enough that a batch stays far below the statement timeout on a busy database.
const BATCH_EVENTS: usize = 2000;
const BATCH_BYTES: usize = 1024 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    #[default]
    Reading,
    Checking,
    Writing,
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub stage: Stage,
    pub percent: u64,
}

pub struct Passes {
    pub upload: Upload,
    pub limits: Settings,
    pub sought: Sought,
    /// When nobody listens any more, the import has been abandoned.
    pub progress: watch::Sender<Progress>,
}

pub struct Checked {
    plan: Plan,
    repeats: Repeats,
}

impl Passes {
    /// Finds out all that does not depend on the database.
    pub fn check(
        &self,
        requested: &Mapping,
        options: &ImportOptions,
    ) -> Result<(Checked, ImportReport), Error> {
        let mut survey = Survey::default();
        let layout = self.read(Stage::Reading, |row| {
            survey.add(&row);
            Ok(())
        })?;
        let rows = survey.rows;
        let plan = Plan::new(requested, &layout, survey)?;
        let mut report = ImportReport {
            source: source_name(plan.mapping.source.as_deref(), &options.file_name)?,
            format: layout.format.name().to_owned(),
            dry_run: options.dry_run,
            rows,
            mapping: plan.describe(),
            notes: plan.notes.clone(),
            columns: if options.dry_run { layout.columns.names().to_vec() } else { Vec::new() },
            ..ImportReport::default()
        };
        let (mut finder, mut remarks) = (RepeatFinder::new(), Remarks::default());
        self.read(Stage::Checking, |row| {
            let number = row.number;
            match convert(&plan, row, &mut remarks) {
                Ok(event) => {
                    finder.add(&event)?;
                    if options.dry_run && report.preview.len() < EVENTS_PREVIEWED {
                        report
                            .preview
                            .push(serde_json::to_string(&event).map_err(io::Error::from)?);
                    }
                }
                Err(reason) => {
                    report.rejected += 1;
                    if report.rejections.len() < REJECTIONS_LISTED {
                        report.rejections.push(Rejection { row: number, reason });
                    }
                }
            }
            Ok(())
        })?;
        let repeats = finder.finish()?;
        report.repeated = repeats.count;
        if let (1.., [id, ..]) = (repeats.count, plan.bindings(Field::ExternalId)) {
            report.notes.push(format!(
                "rows with the same {} are one event; --map id=COLUMN takes another id, and --map id= none",
                quoted(&id.written)
            ));
        }
        report.notes.extend(remarks.into_notes(&plan));
        Ok((Checked { plan, repeats }, report))
    }

    /// Gives `send` the events to store, in the file's order, no two with the same key.
    pub fn batches(
        &self,
        checked: &Checked,
        mut send: impl FnMut(Vec<NewEvent>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        let (mut position, mut remarks) = (0, Remarks::default());
        self.read(Stage::Writing, |row| {
            let Ok(event) = convert(&checked.plan, row, &mut remarks) else { return Ok(()) };
            if checked.repeats.stands(position) {
                bytes += event.payload.get().len() + event.title.as_ref().map_or(0, String::len);
                batch.push(event);
            }
            position += 1;
            if batch.len() == BATCH_EVENTS || bytes >= BATCH_BYTES {
                bytes = 0;
                send(std::mem::take(&mut batch))?;
            }
            Ok(())
        })?;
        if batch.is_empty() { Ok(()) } else { send(batch) }
    }

    fn read(
        &self,
        stage: Stage,
        mut sink: impl FnMut(Row) -> Result<(), Error>,
    ) -> Result<Layout, Error> {
        let file = self.upload.reader(|position| {
            let percent = position * 100 / self.upload.bytes.max(1);
            self.progress.send(Progress { stage, percent }).map_err(io::Error::other)
        });
        read_rows(file, &self.sought, &self.limits, &mut sink)
    }
}
