import { chart } from "../../shared/chart.js";
import { button, card, h, put, renew } from "../../shared/dom.js";
import { Explorer } from "../../shared/explorer.js";
import { ranking, totals } from "../../shared/figures.js";
import { MapFeed } from "../../shared/map/feed.js";
import { spotsOf } from "../../shared/map/marks.js";
import { empty, failure, loading, notes, nothingFound } from "../../shared/states.js";
import { Turns } from "../../shared/tool.js";
import { BASE } from "../api.js";
import { downloadButton } from "../controls.js";
import { FilterBar, PERIODS } from "./filter.js";
import { follow } from "./live.js";
import { breakdown, timeline } from "./summary.js";

const LIVE_LABELS = { live: "Live", paused: "Paused", retrying: "Reconnecting", off: "Not live" };

/** @param {Visit} visit */
export function overviewPage({ api: { call }, account, params, signal, actions }) {
  const bar = new FilterBar(params, start);
  const explorer = new Explorer({ call, signal });
  const feed = new MapFeed(explorer.map, explorer.caption, call, signal);
  const placeholders = Array.from({ length: 4 }, () => h("div", "tile", loading(3)));
  const tiles = h("div", "", h("div", "tiles", placeholders));
  const [trends, leaders] = [h("div", "", card("Events", loading(5))), h("div", "columns")];
  const board = h("div", "stack board", tiles, explorer.element, trends, leaders);
  const notice = h("div");
  const live = h("span", { class: "live", role: "status" });
  const turns = new Turns(signal);
  let mayWiden = params.size === 0;

  /** @param {Record<string, string>} filter @param {AbortSignal} signal */
  async function load(filter, signal) {
    /** @type {import("./summary.js").Ask} */
    const ask = (tool, args) => call(tool, { ...filter, ...args }, signal);
    const figures = breakdown(ask, filter.from);
    // It is awaited below, unless there is nothing to show.
    figures.catch(() => {});
    const events = await timeline(ask, PERIODS[bar.period]?.length);
    // A first visit to old data should not open on an empty week.
    if (mayWiden && !events.trend) bar.choose({ period: "all" });
    mayWiden = false;
    signal.throwIfAborted();
    put(notice, !events.trend && nothing(filter, events.notes));
    board.hidden = !events.trend;
    if (!events.trend) return;
    explorer.list("Latest events", explorer.rows(events.latest));
    feed.show({ filter, total: events.total, since: events.since });
    const drawn = chart(events.trend, { label: "Events" });
    renew(
      trends,
      card([`Events by ${events.trend.unit}`, h("small", "", "UTC")], drawn, notes(events.notes)),
    );

    const { now, before, regions, types } = await figures;
    signal.throwIfAborted();
    put(tiles, totals(now, before));
    renew(
      leaders,
      card(
        "Top countries",
        ranking(regions, ["region"], (region) => bar.choose({ region })),
      ),
      card(
        "Top event types",
        ranking(types, ["event_type"], (event_type) => bar.choose({ event_type })),
      ),
    );
    board.ariaBusy = "false";
  }

  /** @param {Arguments} filter @param {string[]} [reasons] */
  function nothing(filter, reasons) {
    if (Object.keys(filter).length > 0) {
      const widen = button("Show all events", () => bar.reset("all"));
      return h("div", "card", nothingFound(reasons, widen));
    }
    const link =
      account.scopes.includes("ingest") &&
      h("a", { class: "button primary", href: "#/import" }, "Import a file");
    return h(
      "div",
      "card",
      empty("globe", "No events yet", "They show here as they arrive.", link),
    );
  }

  function start() {
    const [filter, signal] = [bar.filter, turns.next()];
    explorer.filter = filter;
    explorer.close();
    board.ariaBusy = "true";
    const reload = async (/** @type {GeoEvent[]} */ arrivals) => {
      try {
        await load(filter, signal);
      } catch (error) {
        if (signal.aborted) throw error;
        put(notice, failure(error, start));
        // Figures of the same filter stay up through an outage. Another's would mislead.
        board.hidden ||= board.ariaBusy === "true";
        throw error;
      }
      explorer.map.ping(spotsOf(arrivals));
      if (arrivals.length > 0) loadChoices();
    };
    follow({ call, filter, signal }, reload, (state) => {
      live.dataset.state = state;
      put(live, LIVE_LABELS[state]);
    });
  }

  // Whatever keeps the lists from loading is reported with the figures.
  const loadChoices = () => bar.loadChoices(call, signal).catch(() => {});
  // The edge need not know the prefix that the console is under.
  const link = async () =>
    (await call("export_events", bar.filter)).url.replace(/^.*(?=\/downloads\/)/, () => BASE);
  put(actions, live, downloadButton("Export CSV", link, "events.csv"));
  start();
  loadChoices();
  return [bar.element, notice, board];
}
