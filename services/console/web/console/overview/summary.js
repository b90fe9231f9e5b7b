// The overview's figures. dashboard_stats takes too little of the filter, so aggregate gives them.
import { SEVERITIES, sum } from "../../shared/format.js";
import { recentEnough } from "../../shared/map/feed.js";
import { severityTrend } from "../../shared/trend.js";

const LATEST = 30;
const LEADERS = 6;
const ALL_REGIONS = 300;

/** @typedef {<T extends keyof Tools>(tool: T, args: Arguments) => Promise<Tools[T]>} Ask */

/**
 * What the map waits for: the trend says how many events there are, and when.
 * @param {Ask} ask
 * @param {number} [length] The period's milliseconds, if it ends now.
 */
export async function timeline(ask, length) {
  const [{ results: latest, notes }, oldest] = await Promise.all([
    ask("search", { limit: LATEST, fields: "title,severity,region,occurred_at,lat,lon" }),
    length ? undefined : ask("search", { limit: 1, sort: "oldest", fields: "occurred_at" }),
  ]);
  if (latest.length === 0) return { latest, notes, trend: undefined };
  const last = String(latest[0].occurred_at);
  const first = length ? Date.now() - length : Date.parse(oldest?.results[0]?.occurred_at ?? last);
  const end = Math.max(Date.parse(last), length ? Date.now() : -Infinity);
  const counted = await severityTrend((args) => ask("aggregate", args), end - first);
  return { latest, ...counted, since: recentEnough(counted.trend, last) };
}

/** @param {Ask} ask @param {string} [from] */
export async function breakdown(ask, from) {
  // `compare` would end an open period now and leave out later events, so it is a separate call.
  const hasPeriodBefore = from && (from.startsWith("now") || Date.parse(from) < Date.now());
  const [now, before, types] = await Promise.all([
    tally(ask, "value"),
    hasPeriodBefore ? tally(ask, "previous") : undefined,
    ask("aggregate", { group_by: "event_type", limit: LEADERS }),
  ]);
  return {
    now: now.totals,
    before: before?.totals,
    regions: now.countries.slice(0, LEADERS),
    types: types.groups,
  };
}

/** @param {Ask} ask @param {"value" | "previous"} part */
async function tally(ask, part) {
  const compare = part === "previous";
  const [severities, regions] = await Promise.all([
    ask("aggregate", { group_by: "severity", compare }),
    ask("aggregate", { group_by: "region", compare, limit: ALL_REGIONS }),
  ]);
  const countries = regions.groups.filter((group) => group.key !== null && group[part]);
  const count = (/** @type {Severity} */ name) =>
    severities.groups.find(({ key }) => key === name)?.[part] ?? 0;
  const totals = {
    total_events: sum(SEVERITIES.map(count)),
    critical_count: count("critical"),
    warning_count: count("warning"),
    active_regions: countries.length,
  };
  return { totals, countries };
}
