// An MCP client that does what the official ones do: it resumes a stream that ends early, and
// waits out a refusal that says to. Any other request without a result is a lost call.
import { fail, sleep } from "k6";
import http from "k6/http";
import { Counter, Trend } from "k6/metrics";
import { URLS } from "./settings.js";
import { parseEvents } from "./sse.js";

export const SESSIONS = "2025-11-25";
export const STATELESS = "2026-07-28";
const ATTEMPTS = 5;
/** k6's error code for a request that reached its timeout. */
const TIMED_OUT = 1050;

const duration = new Trend("call_duration", true);
const answered = new Counter("calls_answered");
const lost = new Counter("calls_lost");
const refused = new Counter("calls_refused");
const resumed = new Counter("streams_resumed");

/**
 * @typedef {object} Handling
 * @property {"small" | "large" | "slow"} [size] Its latency is judged among calls of this size.
 * @property {number} [cutAfterMs] Breaks the connection after this long.
 * @property {number} [keepEvents] Forgets the first connection's events after this many.
 */

let turn = Math.floor(Math.random() * URLS.length);

export class Client {
  /** @param {string} key @param {string} revision */
  constructor(key, revision = SESSIONS) {
    this.revision = revision;
    this.lastId = 0;
    /** @type {Record<string, string>} */
    this.headers = {
      Accept: "application/json, text/event-stream",
      Authorization: `Bearer ${key}`,
      "Content-Type": "application/json",
      "MCP-Protocol-Version": revision,
    };
  }

  /** Opens a session, if the revision has them. */
  connect() {
    if (this.revision === STATELESS) return this;
    const clientInfo = { name: "k6", version: "1" };
    this.request("initialize", { protocolVersion: this.revision, capabilities: {}, clientInfo });
    const message = { jsonrpc: "2.0", method: "notifications/initialized" };
    const { status } = this.send("POST", message.method, message);
    if (status !== 202) lose(message.method, `status ${status}`);
    return this;
  }

  /** Ends the session. */
  close() {
    const { status } = this.send("DELETE", "close");
    if (status !== 200) lose("close", `status ${status}`);
  }

  /**
   * A tool's JSON result, and the progress that came before it.
   * @param {string} name @param {object} args @param {Handling} handling
   * @returns {{value: any, progress: any[]}}
   */
  call(name, args, handling = {}) {
    const _meta = handling.size === "slow" ? { progressToken: "k6" } : {};
    const { result, progress } = this.request("tools/call", { name, arguments: args, _meta }, handling);
    if (result.isError) lose(name, result.content[0].text);
    return { value: result.structuredContent ?? JSON.parse(result.content[0].text), progress };
  }

  /**
   * @param {string} method @param {Record<string, any>} params @param {Handling} handling
   * @returns {{result: any, progress: any[]}}
   */
  request(method, params = {}, { size = "small", cutAfterMs, keepEvents } = {}) {
    const [name, id, started] = [params.name ?? method, ++this.lastId, Date.now()];
    /** @type {Record<string, string>} */
    const headers = {};
    if (this.revision === STATELESS) {
      const _meta = {
        ...params._meta,
        "io.modelcontextprotocol/protocolVersion": STATELESS,
        "io.modelcontextprotocol/clientCapabilities": {},
      };
      params = { ...params, _meta };
      headers["Mcp-Method"] = method;
      if (params.name) headers["Mcp-Name"] = params.name;
    }
    const message = { jsonrpc: "2.0", id, method, params };
    let response = this.send("POST", name, message, headers, cutAfterMs);
    const session = response.headers["Mcp-Session-Id"];
    if (session) this.headers["Mcp-Session-Id"] = session;
    const events = eventsOf(response).slice(0, keepEvents);
    if (cutAfterMs && response.error_code === TIMED_OUT && events.length === 0) {
      // Our own cut came before any id, so there is nothing to resume.
      return this.request(method, params, { size });
    }

    const answer = () => events.find(({ message }) => message && !message.method)?.message;
    for (let fruitless = 0; !answer(); ) {
      const lastId = events.findLast((event) => event.id)?.id;
      if (!lastId || fruitless === ATTEMPTS) {
        lose(name, response.error || `status ${response.status} with no answer`);
      }
      sleep(fruitless);
      resumed.add(1, { name });
      response = this.send("GET", "resume", undefined, { "Last-Event-ID": String(lastId) });
      const more = eventsOf(response);
      fruitless = more.length > 0 ? 0 : fruitless + 1;
      events.push(...more);
    }
    if (answer().id !== id || !answer().result) lose(name, JSON.stringify(answer()));
    duration.add(Date.now() - started, { name, size });
    answered.add(1, { name });
    const progress = events.filter(({ message }) => message?.method === "notifications/progress");
    return { result: answer().result, progress: progress.map(({ message }) => message.params) };
  }

  /**
   * One HTTP request, to the next URL in turn.
   * @param {string} method @param {string} name @param {object} [message]
   * @param {Record<string, string>} [headers]
   */
  send(method, name, message, headers = {}, timeout = 60_000) {
    const params = { headers: { ...this.headers, ...headers }, tags: { name }, timeout };
    for (let attempt = 1; ; attempt++) {
      const url = `${URLS[turn++ % URLS.length]}/mcp`;
      const response = http.request(method, url, message ? JSON.stringify(message) : null, params);
      const wait = response.headers["Retry-After"];
      if (!wait || attempt === ATTEMPTS) return response;
      refused.add(1, { status: String(response.status) });
      sleep(Math.min(Number(wait), 10));
    }
  }
}

/** @param {string} name @param {string} cause */
function lose(name, cause) {
  fail(`${name} was lost: ${cause.slice(0, 300)}`);
}

/**
 * Counts a call as lost when `work` throws. k6 itself would only log that, and pass.
 * @template T @param {(data: T) => void} work
 */
export function watched(work) {
  return (/** @type {T} */ data) => {
    try {
      work(data);
    } catch (error) {
      lost.add(1);
      throw error;
    }
  };
}

/**
 * @param {import("k6/http").RefinedResponse<any>} response
 * @returns {import("./sse.js").Event[]}
 */
function eventsOf(response) {
  const body = String(response.body ?? "");
  // A broken response keeps what had come of its body, but not its headers.
  const isJson = response.headers["Content-Type"]?.startsWith("application/json");
  return isJson ? [{ message: JSON.parse(body) }] : parseEvents(body);
}
