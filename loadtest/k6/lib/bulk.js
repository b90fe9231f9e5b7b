// The largest results that a tenant can ask for.
import { check } from "k6";
import http from "k6/http";
import { watched } from "./client.js";
import { isNewestFirst } from "./queries.js";
import { anyOf, user } from "./tenants.js";

/** @typedef {import("./tenants.js").User} User */

const LARGE = /** @type {const} */ ({ size: "large" });

/** @param {User} user */
export function fullPage({ client, tenant }) {
  const to = anyOf(tenant.events.slice(0, 50)).occurred_at;
  check(client.call("search", { to, limit: 1000 }, LARGE).value, {
    "a full page is in order": ({ results }) => results[0]?.occurred_at === to && isNewestFirst(results),
    "a page ends at its size or its last event": (page) => page.next_cursor || page.results.length >= 50,
  });
}

/** Downloads the newest five pages' worth of events. @param {User} user */
export function download({ client, tenant }) {
  const to = tenant.events[0].occurred_at;
  let page = { results: tenant.events, next_cursor: "" };
  for (let pages = 0; pages < 5 && page.next_cursor !== undefined; pages++) {
    const next = { to, fields: "occurred_at", limit: 1000, cursor: page.next_cursor };
    page = client.call("search", next, LARGE).value;
  }
  const span = { from: page.results[page.results.length - 1].occurred_at, to };
  const { total } = client.call("aggregate", span, LARGE).value;
  const { url } = client.call("export_events", { ...span, format: "ndjson" }, LARGE).value;
  check(http.get(url, { tags: { name: "download" } }), {
    "a download has every event": ({ status, body }) =>
      status === 200 && String(body).split("\n").length - 1 === total,
  });
}

export const anyLarge = watched((/** @type {import("./tenants.js").Tenant[]} */ tenants) => {
  anyOf([fullPage, fullPage, fullPage, download])(user(tenants));
});
