// Durable calls whose streams are dropped on purpose and resumed. A cut makes k6 log a timeout.
import { check } from "k6";
import { SESSIONS, watched } from "./client.js";
import { isNewestFirst } from "./queries.js";
import { anyOf, user } from "./tenants.js";

/** @typedef {import("./tenants.js").User} User */

/** The connection breaks while the call waits for events. @param {User} user */
function cutWatch({ client }) {
  const nothing = { query: "k6willmatchnothing", wait_seconds: 2 };
  const cutAfterMs = 500 + 1000 * Math.random();
  check(client.call("watch_events", nothing, { size: "slow", cutAfterMs }).value, {
    "a cut watch still ends": (watch) => watch.results.length === 0 && Boolean(watch.next_cursor),
  });
}

/** The client loses all but the first event id, and is sent the pages again. @param {User} user */
function replayExport({ client, tenant }) {
  const wanted = tenant.events.slice(0, 20 + Math.floor(30 * Math.random()));
  const span = { from: wanted[wanted.length - 1].occurred_at, to: wanted[0].occurred_at };
  const streamed = { ...span, delivery: "stream" };
  const { value, progress } = client.call("export_events", streamed, { size: "slow", keepEvents: 1 });
  const rows = progress.flatMap((page) => page._meta["geomcp/page"].results);
  const ids = new Set(rows.map((event) => event.id));
  check(rows, {
    "a replayed export has no gap": () => wanted.every((event) => ids.has(event.id)),
    "a replayed export has no repeat": () => ids.size === rows.length && ids.size === value.rows,
    "a replayed export is in order": isNewestFirst,
  });
}

/** The connection breaks among numbered steps. @param {User} user */
function cutProgress({ client }) {
  const [steps, cutAfterMs] = [20, 500 + 1000 * Math.random()];
  const { progress } = client.call("demo_progress", { steps, delay_ms: 100 }, { size: "slow", cutAfterMs });
  check(progress, {
    "cut progress has every step once, in order": () =>
      progress.length === steps && progress.every((step, index) => step.progress === index + 1),
  });
}

/** Those that a tenant has the tools for. @param {import("./tenants.js").Tenant} tenant */
export function drops({ tools }) {
  return [cutWatch, replayExport, ...(tools.includes("demo_progress") ? [cutProgress] : [])];
}

export const dropAndResume = watched((/** @type {import("./tenants.js").Tenant[]} */ tenants) => {
  // Only this revision hands out an event id before the call's first message.
  const resuming = user(tenants, SESSIONS);
  anyOf(drops(resuming.tenant))(resuming);
});
