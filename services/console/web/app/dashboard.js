import { chart } from "../shared/chart.js";
import { card, h } from "../shared/dom.js";
import { Explorer } from "../shared/explorer.js";
import { ranking, totals } from "../shared/figures.js";
import { HOUR, dateTime } from "../shared/format.js";
import { MapFeed, recentEnough } from "../shared/map/feed.js";
import { fill } from "../shared/states.js";
import { severityTrend } from "../shared/trend.js";

const LATEST = 20;

/**
 * @type {(stats: DashboardStats, args: Arguments, means: import("../shared/explorer.js").Means) =>
 *   Child}
 */
export function dashboardView(stats, { region, source }, means) {
  const { from, to, total_events: total, latest_event_at: latest } = stats;
  const filter = { from, to, region, source };

  /**
   * The result has no places or buckets, so they are asked for.
   * @param {Call} call
   */
  async function mapAndTrend(call) {
    const [{ trend }, page] = await Promise.all([
      severityTrend((args) => call("aggregate", { ...filter, ...args }), stats.window_hours * HOUR),
      call("search", { ...filter, limit: LATEST }),
    ]);
    const explorer = new Explorer(means);
    explorer.filter = filter;
    explorer.list("Latest events", explorer.rows(page.results));
    const feed = new MapFeed(explorer.map, explorer.caption, call, means.signal);
    // By then the map is on the page, and has a size.
    setTimeout(() => feed.show({ filter, total, since: recentEnough(trend, latest ?? to) }));
    return [explorer.element, card(`Events by ${trend.unit}`, chart(trend, { label: "Events" }))];
  }

  const { call } = means;
  return [
    h("p", "muted", `${dateTime(from)} to ${dateTime(to)}`),
    totals(stats, stats.previous),
    total > 0 && [
      call && fill(h("div", "stack"), () => mapAndTrend(call)),
      h(
        "div",
        "columns",
        card("Top countries", ranking(stats.top_regions, ["region"])),
        card("Top event types", ranking(stats.top_event_types, ["event_type"])),
      ),
    ],
  ];
}
