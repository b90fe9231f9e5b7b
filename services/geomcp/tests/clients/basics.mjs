// Lists, calls, receives progress, answers a question and cancels.
import assert from "node:assert/strict";
import { connect } from "./connect.mjs";

const { client, call, onElicit, revision } = await connect({ elicitation: {} });

const { tools } = await client.listTools();
assert(["search", "calculate"].every((name) => tools.some((tool) => tool.name === name)));
assert.equal((await call("calculate", { a: 6, b: 7, op: "multiply" })).result, 42);
assert.deepEqual((await call("search", {})).results, []);

const steps = [];
const onprogress = ({ progress }) => steps.push(progress);
await call("demo_progress", { steps: 7 }, { onprogress });
// These clients drop a notification that arrives in the same read as the result.
assert.deepEqual(steps.slice(0, 3), [1, 2, 3]);

if (revision >= "2025-06-18") {
  await onElicit(() => ({ action: "accept", content: { a: 9, b: 2, op: "subtract" } }));
  assert.equal((await call("solve_math_problem", { problem: "how many are left?" })).result, 7);
}

const stop = new AbortController();
const cancellable = { signal: stop.signal, onprogress: () => stop.abort() };
await assert.rejects(call("demo_progress", { steps: 1000 }, cancellable));

// One more slow call, so that the cancellation is sent before the client closes.
await call("demo_progress", { steps: 2 });
await client.close();
