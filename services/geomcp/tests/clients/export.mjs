// Streams every event and prints what arrived. It does nothing about a broken connection.
import { connect } from "./connect.mjs";

const { client, call } = await connect();
const numbers = [];
const onprogress = ({ _meta }) => {
  if (numbers.length === 0) console.log("streaming");
  for (const event of _meta["geomcp/page"].results) numbers.push(event.payload.n);
};
const options = { onprogress, timeout: 120_000 };
const { rows } = await call("export_events", { delivery: "stream" }, options);
console.log(JSON.stringify({ rows, numbers }));
await client.close();
