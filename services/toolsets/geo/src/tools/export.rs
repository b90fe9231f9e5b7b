use std::time::Duration;

use geomcp_db::{TenantDb, Work};
use geomcp_geo::{
    catalog,
    filter::{Filter, FilterArgs},
    row::Sink,
    search::{Order, Page, Position, Search},
    time::Time,
};
use geomcp_toolkit::{Chunk, Context, Download, Error, Output, Progress, TaskSupport, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Geo,
    advice::{Outcome, notes},
    error::{Result, handler, invalid},
    fields::Fields,
    render::{FileChunk, Format, JsonPage, Layout, Shape},
};

pub const DOWNLOAD: &str = "events";
const DEADLINE: Duration = Duration::from_secs(3600);
const STREAM_PAGE_BYTES: usize = 500_000;
const CHUNK_BYTES: usize = 880_000;
/// Calls wait behind a piece in the worker, NATS and the edge, so beside calls pieces are this many
/// times smaller.
const SHRINK: usize = 16;
const FIRST_PAGE_EVENTS: usize = 500;
const MAX_CSV_FIELDS: usize = 200;

pub fn tool(geo: &Geo) -> Tool {
    let description = "Export every event that matches a filter, newest first. Returns an expiring \
        download `url` to give to the user; do not read it yourself. Takes the same filter as search.";
    Tool::quick("export_events", description, handler(geo, export))
        .title("Export events")
        .deadline(DEADLINE)
        .tasks(TaskSupport::Optional)
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten)]
    filter: FilterArgs,
    /// link by default. stream is for programs: it needs a progress token, and sends the events as
    /// JSON pages in progress notifications, under _meta["geomcp/page"].
    delivery: Option<Delivery>,
    /// The file format of a link; csv by default.
    format: Option<Format>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Delivery {
    Link,
    Stream,
}

/// What a link stands for.
#[derive(Serialize, Deserialize)]
pub struct File {
    filter: FilterArgs,
    now: Time,
    layout: Layout,
}

/// How far an export has come. Any worker can go on from here.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    now: Time,
    after: Option<Position>,
    rows: u64,
    /// How many events to ask for next: as many as filled the last page.
    limit: usize,
}

impl Bookmark {
    fn start(now: Time) -> Self {
        Self { now, after: None, rows: 0, limit: FIRST_PAGE_EVENTS }
    }

    fn is_finished(&self) -> bool {
        self.rows > 0 && self.after.is_none()
    }

    async fn read(&self, db: &TenantDb, filter: &Filter, sink: &mut dyn Sink) -> Result<Page> {
        let search =
            Search { filter, order: &Order::Newest, after: self.after.as_ref(), limit: self.limit };
        Ok(search.run(&db.clone().doing(Work::Export), sink).await?)
    }

    fn pass(&mut self, page: Page, bytes: usize, room: usize) {
        self.rows += page.events as u64;
        self.after = page.next;
        self.limit = (page.events * room * 97 / 100 / bytes.max(1)).max(1);
    }
}

async fn export(geo: Geo, cx: Context, arguments: Arguments) -> Result<Output> {
    let db = geo.db(&cx);
    let bookmark = cx.checkpoint()?.unwrap_or_else(|| Bookmark::start(Time::now()));
    let filter = arguments.filter.parse(bookmark.now)?;
    Fields::check(&db, &filter, &[]).await?;
    if arguments.delivery == Some(Delivery::Stream) {
        if arguments.format.is_some_and(|format| format != Format::Ndjson) {
            return invalid(
                "a stream carries JSON events; leave out `format`, or use delivery=link",
            );
        }
        return stream(&cx, &db, &filter, bookmark).await;
    }

    let format = arguments.format.unwrap_or_default();
    let mut fields = Vec::new();
    if format == Format::Csv {
        let known = catalog::fields(&db, &filter.sources, &[]).await?;
        fields.extend(known.into_iter().take(MAX_CSV_FIELDS).map(|known| known.field));
        fields.sort();
    }
    let any = Search { filter: &filter, order: &Order::Newest, after: None, limit: 1 };
    let is_empty = any.run(&db, &mut JsonPage::new(Shape::default(), 0)).await?.events == 0;
    let notes = notes(&db, &filter, Outcome { is_empty, is_spatial: filter.is_spatial() }).await?;
    let (file_name, media_type) = format.file_name_and_media_type();
    let file =
        File { filter: arguments.filter, now: bookmark.now, layout: Layout { format, fields } };
    let link = cx.link(DOWNLOAD, file_name, media_type, &file).await?;
    let mut result = json!({ "url": link.url, "expires_at": link.expires_at, "format": format });
    if !notes.is_empty() {
        result["notes"] = json!(notes);
    }
    Ok(Output::json(&result)?)
}

async fn stream(
    cx: &Context,
    db: &TenantDb,
    filter: &Filter,
    mut bookmark: Bookmark,
) -> Result<Output> {
    cx.require_durable_lane()?;
    if !cx.delivers_progress() {
        let message = "delivery=stream sends events as progress notifications, which this call cannot \
                       receive: it needs a progress token and must not be a task. Use delivery=link";
        return Err(Error::failed(message).into());
    }
    while !bookmark.is_finished() {
        let mut json = JsonPage::new(Shape::default(), STREAM_PAGE_BYTES);
        json.expect(bookmark.limit);
        let page = bookmark.read(db, filter, &mut json).await?;
        if page.events == 0 {
            break;
        }
        bookmark.pass(page, json.bytes(), STREAM_PAGE_BYTES);
        let progress =
            Progress::new(bookmark.rows).meta("geomcp/page", json.finish().into_text().as_bytes());
        cx.progress(progress.checkpoint(&bookmark)?).await?;
    }
    Ok(Output::json(&json!({ "rows": bookmark.rows }))?)
}

pub async fn download(geo: Geo, cx: Context, download: Download<File>) -> Result<Chunk> {
    let File { filter, now, layout } = download.request;
    let resumed = download.position.as_deref().map(serde_json::from_str).transpose()?;
    let db = geo.db(&cx);
    let shrink = if db.is_in_demand() { SHRINK } else { 1 };
    let mut chunk = FileChunk::new(&layout, resumed.is_none(), CHUNK_BYTES / shrink);
    let mut bookmark = resumed.unwrap_or_else(|| Bookmark::start(now));
    bookmark.limit = bookmark.limit.div_ceil(shrink);
    let page = bookmark.read(&db, &filter.parse(now)?, &mut chunk).await?;
    let is_last = page.next.is_none();
    let bytes = chunk.finish(is_last);
    bookmark.pass(page, bytes.len(), CHUNK_BYTES);
    Ok(Chunk { bytes, next: (!is_last).then(|| serde_json::to_string(&bookmark)).transpose()? })
}
