// Calls until its input closes, then prints how many calls it made. Any failure ends it.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "./connect.mjs";

const { client, call } = await connect();
let [isOver, calls] = [false, 0];
process.stdin.on("end", () => (isOver = true)).resume();

async function repeat(work) {
  for (; !isOver; calls++) {
    await work();
    await sleep(100);
  }
}

async function progress() {
  const steps = [];
  const onprogress = ({ progress }) => steps.push(progress);
  await call("demo_progress", { steps: 12, delay_ms: 250 }, { onprogress });
  // These clients drop a notification that arrives in the same read as the result.
  assert.deepEqual(steps, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].slice(0, steps.length));
}

let last = await call("calculate", { a: 0, b: 0, op: "add" });
async function calculate() {
  const next = await call("calculate", { a: 1, b: 1, op: "add", history_id: last.history_id });
  assert.equal(next.id, last.id + 1);
  last = next;
}

console.log("calling");
const search = () => call("search", {});
const silent = () => call("slow_compute", { seconds: 1 });
await Promise.all([search, calculate, progress, silent].map(repeat));
console.log(calls);
await client.close();
