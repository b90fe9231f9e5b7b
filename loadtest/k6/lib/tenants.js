// Each tenant's own newest events, which give the calls their arguments and their right answers.
import { fail } from "k6";
import exec from "k6/execution";
import { Client, SESSIONS, STATELESS } from "./client.js";
import { KEYS } from "./settings.js";

/**
 * @typedef {{id: string, occurred_at: string, region?: string, lat?: number, lon?: number}} Known
 * @typedef {{key: string, tools: string[], events: Known[]}} Tenant
 * @typedef {{client: Client, tenant: Tenant}} User
 */

const FEWEST_EVENTS = 100;
/** The revisions of the virtual users, in proportion. */
const REVISIONS = [SESSIONS, STATELESS, SESSIONS, "2025-06-18", SESSIONS, "2025-03-26", STATELESS];

/** @returns {Tenant[]} */
export function setup() {
  return KEYS.map((key, index) => {
    const client = new Client(key, STATELESS);
    const sample = { fields: "occurred_at,region,lat,lon", to: "now", limit: 200 };
    const events = client.call("search", sample, { size: "large" }).value.results;
    if (events.length < FEWEST_EVENTS) {
      fail(`the tenant of key ${index + 1} needs at least ${FEWEST_EVENTS} events`);
    }
    /** @type {{name: string}[]} */
    const tools = client.request("tools/list").result.tools;
    return { key, tools: tools.map((tool) => tool.name), events };
  });
}

/** @template T @param {T[]} items */
export function anyOf(items) {
  return items[Math.floor(Math.random() * items.length)];
}

/** @type {Map<string, Client>} */
const connected = new Map();

/**
 * This virtual user as one of the tenants, in a session that it keeps. Earlier tenants are busier.
 * @param {Tenant[]} tenants
 * @returns {User}
 */
export function user(tenants, revision = REVISIONS[exec.vu.idInTest % REVISIONS.length]) {
  const tenant = tenants[Math.floor(Math.random() ** 2 * tenants.length)];
  const name = `${revision} ${tenant.key}`;
  const client = connected.get(name) ?? new Client(tenant.key, revision).connect();
  connected.set(name, client);
  return { client, tenant };
}
