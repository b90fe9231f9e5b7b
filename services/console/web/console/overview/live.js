// Reloads the overview when events arrive.
import { ApiError } from "../api.js";

/** Short enough for most proxies, which see no bytes while a call waits. */
const WAIT_SECONDS = 25;
/** Every reload counts towards the plan, so a busy feed causes no more than one in this time. */
const PAUSE_MS = 5000;
/** After a slow reload, the database rests this many times as long. */
const REST_FACTOR = 4;
/** A watch sees neither deletions nor events that age out of the period. */
const RELOAD_MS = 300_000;
const MAX_RETRY_MS = 60_000;

/** @typedef {"live" | "paused" | "retrying" | "off"} LiveState */

/**
 * Calls `reload` at once, and again after each change, until the signal aborts.
 * @param {{call: Call, filter: Arguments, signal: AbortSignal}} subject
 * @param {(arrivals: GeoEvent[]) => Promise<void>} reload
 * @param {(state: LiveState) => void} report
 */
export async function follow({ call, filter, signal }, reload, report) {
  /** @type {GeoEvent[]} */
  let arrivals = [];
  let failures = 0;
  while (!signal.aborted) {
    try {
      // The watch starts first, so nothing falls between it and the figures. Starting anew each
      // time skips the backlog of a large import.
      const start = call("watch_events", filter, signal);
      await start.catch(() => {});
      const began = Date.now();
      await reload(arrivals);
      let cursor = (await start).next_cursor;
      [arrivals, failures] = [[], 0];
      report("live");
      await pause(Math.max(PAUSE_MS, REST_FACTOR * (Date.now() - began)), signal);
      for (const end = Date.now() + RELOAD_MS; arrivals.length === 0 && Date.now() < end;) {
        if (document.hidden) break;
        const page = await call(
          "watch_events",
          { ...filter, cursor, wait_seconds: WAIT_SECONDS },
          signal,
        );
        [arrivals, cursor] = [page.results, page.next_cursor];
      }
    } catch (error) {
      if (signal.aborted) return;
      const mayPass = error instanceof ApiError && error.mayPass;
      report(mayPass ? "retrying" : "off");
      if (!mayPass) return;
      const backoff = Math.max(1000 * 2 ** failures++, 1000 * error.retryAfter);
      await pause(Math.min(backoff, MAX_RETRY_MS), signal);
    }
    if (!document.hidden || signal.aborted) continue;
    report("paused");
    await new Promise((wake) =>
      document.addEventListener("visibilitychange", wake, { once: true, signal }),
    );
  }
}

/**
 * Never ends if the signal aborts.
 * @type {(milliseconds: number, signal: AbortSignal) => Promise<void>}
 */
const pause = (milliseconds, signal) =>
  new Promise((wake) => setTimeout(() => signal.aborted || wake(), milliseconds));
