// The quick calls, each with new arguments every time and checks on what comes back.
import { check } from "k6";
import { watched } from "./client.js";
import { anyOf, user } from "./tenants.js";

/** @typedef {import("./tenants.js").User} User */
/** @typedef {import("./tenants.js").Known} Known */

/** @param {Known[]} events */
export function isNewestFirst(events) {
  const times = events.map((event) => Date.parse(event.occurred_at));
  return times.every((time, index) => index === 0 || time <= times[index - 1]);
}

/** @param {User} user */
export function fetchEvent({ client, tenant }) {
  const known = anyOf(tenant.events);
  check(client.call("fetch", { id: known.id }).value, {
    "fetch returns the event": (event) =>
      event.id === known.id && event.occurred_at === known.occurred_at && event.text.length > 0,
  });
}

/** @param {User} user */
export function searchRegion({ client, tenant }) {
  const { region, occurred_at } = anyOf(tenant.events);
  /** @type {Known[]} */
  const found = client.call("search", { region, to: occurred_at, limit: 20 }).value.results;
  check(found, {
    "search starts at the time asked for": () => found[0]?.occurred_at === occurred_at,
    "search keeps to its region": () => !region || found.every((event) => event.region === region),
    "search is newest first": isNewestFirst,
  });
}

/** @param {User} user */
function searchNearby({ client, tenant }) {
  const known = anyOf(tenant.events.filter((event) => event.lat !== undefined));
  if (!known) return;
  const near = { near: `${known.lat},${known.lon}`, radius_km: 50, to: known.occurred_at };
  /** @type {{distance_km: number}[]} */
  const found = client.call("search", { ...near, limit: 20 }).value.results;
  check(found, {
    "search keeps to its radius": () =>
      found.length > 0 && found.every((event) => event.distance_km <= near.radius_km),
  });
}

/** @param {User} user */
function turnPage({ client, tenant }) {
  const query = { to: anyOf(tenant.events.slice(0, 50)).occurred_at, fields: "occurred_at", limit: 25 };
  const first = client.call("search", query).value;
  const second = client.call("search", { ...query, cursor: first.next_cursor }).value;
  /** @type {Known[]} */
  const both = [...first.results, ...second.results];
  check(both, {
    "pages follow each other": () =>
      isNewestFirst(both) && new Set(both.map((event) => event.id)).size === 2 * query.limit,
  });
}

/** @param {User} user */
function countEvents({ client, tenant }) {
  const to = anyOf(tenant.events).occurred_at;
  const from = new Date(Date.parse(to) - (1 + 29 * Math.random()) * 86_400_000).toISOString();
  const grouping = { group_by: anyOf(["day", "severity", "region"]), limit: 300 };
  /** @type {{total: number, groups: {value: number}[]}} */
  const { total, groups } = client.call("aggregate", { from, to, ...grouping }).value;
  check(groups, {
    "groups add up to the total": () =>
      total > 0 && groups.reduce((sum, group) => sum + group.value, 0) === total,
  });
}

/** @param {User} user */
function dashboard({ client, tenant }) {
  const to = anyOf(tenant.events).occurred_at;
  check(client.call("dashboard_stats", { to, window_hours: anyOf([1, 24, 168, 720]) }).value, {
    "the dashboard reaches its last event": (stats) =>
      stats.latest_event_at === to && stats.total_events > 0,
  });
}

/** @param {User} user */
function listTools({ client, tenant }) {
  check(client.request("tools/list").result, {
    "the tools are listed": ({ tools }) => tools.length === tenant.tools.length,
  });
}

/** How many calls in a hundred are of each kind. @type {[(user: User) => void, number][]} */
export const SHARES = [
  [fetchEvent, 30],
  [searchRegion, 30],
  [searchNearby, 12],
  [countEvents, 10],
  [dashboard, 8],
  [turnPage, 5],
  [listTools, 5],
];
const WEIGHTED = SHARES.flatMap(([query, share]) => Array(share).fill(query));

export const anyQuery = watched((/** @type {import("./tenants.js").Tenant[]} */ tenants) => {
  anyOf(WEIGHTED)(user(tenants));
});
