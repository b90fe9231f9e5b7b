use std::time::Duration;

use geomcp_db::Work;
use geomcp_geo::{cursor::Cursors, filter::FilterArgs, time::Time, watch::Place};
use geomcp_toolkit::{Context, MAX_RESULT_BYTES, Output, Progress, TaskSupport, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::{
    Geo,
    error::{Result, handler},
    fields::Fields,
    render::{JsonPage, Shape},
};

const DEADLINE: Duration = Duration::from_secs(360);
/// How long past its wait a call goes on through a backlog in which nothing has matched yet.
const CATCH_UP: Duration = Duration::from_secs(10);
/// Notices can be lost while their connection is down, so a waiting call also looks by itself.
const LOOK_EVERY: Duration = Duration::from_secs(5);
/// Keeps a busy writer from making every waiting call query without pause.
const LEAST_PAUSE: Duration = Duration::from_millis(100);

pub fn tool(geo: &Geo) -> Tool {
    let description = "Get the matching events that were added or revised since a cursor, each \
        once and in no particular order. The first call, with no cursor, starts watching from now. \
        Returns {results, next_cursor, has_more}; pass next_cursor, with the same filter, each time.";
    Tool::quick("watch_events", description, handler(geo, watch))
        .title("Watch for new events")
        .deadline(DEADLINE)
        .tasks(TaskSupport::Optional)
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten)]
    filter: FilterArgs,
    /// The next_cursor of the call before.
    cursor: Option<String>,
    /// How long to wait for a match if there is none yet; 0 by default. Many hosts give up at 60.
    #[schemars(range(min = 0, max = 300))]
    wait_seconds: Option<u64>,
}

async fn watch(geo: Geo, cx: Context, arguments: Arguments) -> Result<Output> {
    // It is on the durable lane to wait, and must not queue behind scans.
    let db = geo.db(&cx).doing(Work::Quick);
    let filter = arguments.filter.parse(Time::now())?;
    let wait = Duration::from_secs(arguments.wait_seconds.unwrap_or_default());
    let cursors = Cursors::new(cx.tenant(), &("watch", &arguments.filter));
    let given: Option<Place> = arguments.cursor.map(|cursor| cursors.open(&cursor)).transpose()?;
    let mut place = match given.or(cx.checkpoint()?) {
        Some(place) => place,
        None => {
            // Only at the start: a watch must outlive the deletion of a field's last event.
            Fields::check(&db, &filter, &[]).await?;
            let place = Place::now(&db).await?;
            if !wait.is_zero() {
                // A successor must watch from the same moment.
                cx.require_durable_lane()?;
                cx.progress(Progress::new(0).checkpoint(&place)?).await?;
            }
            place
        }
    };

    let give_up = Instant::now() + wait.saturating_sub(cx.age());
    let mut page =
        JsonPage::new(Shape::around(filter.centre()), cx.result_bytes().min(MAX_RESULT_BYTES));
    loop {
        let (changed, looked) = (geo.changes.next(cx.tenant()), Instant::now());
        let filter = arguments.filter.parse(Time::now())?;
        let found = place.advance(&db, &filter, page.capacity(), &mut page).await?;
        if found > 0 || looked >= give_up + if place.has_more() { CATCH_UP } else { Duration::ZERO }
        {
            break;
        }
        cx.require_durable_lane()?;
        if place.has_more() {
            continue;
        }
        // Either way it is time to look again.
        let _ = timeout_at(give_up.min(looked + LOOK_EVERY), changed).await;
        sleep_until(give_up.min(looked + LEAST_PAUSE)).await;
    }
    let result = page.finish().with("next_cursor", cursors.seal(&place))?;
    Ok(result.with("has_more", place.has_more())?.into_output())
}
