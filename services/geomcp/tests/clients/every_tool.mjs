// Pages through all of a tenant's events, calls every GEO tool, and prints the counts.
import assert from "node:assert/strict";
import { connect } from "./connect.mjs";

const { client, call: callTool } = await connect();
const uncalled = new Set((await client.listTools()).tools.map((tool) => tool.name));
const call = (name, ...rest) => (uncalled.delete(name), callTool(name, ...rest));

const events = [];
let cursor;
do {
  const page = await call("search", { limit: 1000, cursor });
  events.push(...page.results);
  cursor = page.next_cursor;
} while (cursor);
const [newest] = events;

assert.equal((await call("fetch", { id: newest.id })).title, newest.title);
assert((await call("get_prompts", {})).prompts.length > 0);
const stats = await call("dashboard_stats", { to: newest.occurred_at });
assert.equal(Date.parse(stats.latest_event_at), Date.parse(newest.occurred_at));
assert((await call("describe_data", {})).sources.length > 0);
assert((await call("watch_events", { wait_seconds: 0 })).next_cursor);

let streamed = 0;
const onprogress = ({ _meta }) => (streamed += _meta["geomcp/page"].results.length);
await call("export_events", { delivery: "stream" }, { onprogress });
const { url } = await call("export_events", { format: "ndjson" });
const downloaded = (await (await fetch(url)).text()).trimEnd().split("\n").length;

const counts = {
  paged: events.length,
  distinct: new Set(events.map((event) => event.id)).size,
  aggregated: (await call("aggregate", {})).total,
  streamed,
  downloaded,
};
assert.deepEqual([...uncalled], []);
console.log(JSON.stringify(counts));
await client.close();
