import { check } from "k6";
import http from "k6/http";
import { Client, SESSIONS, watched } from "./client.js";
import { searchRegion } from "./queries.js";
import { anyOf } from "./tenants.js";

// 404 is the right answer in a session that has ended.
http.setResponseCallback(http.expectedStatuses({ min: 200, max: 299 }, 404));

/** A session's whole life. */
export const visit = watched((/** @type {import("./tenants.js").Tenant[]} */ tenants) => {
  const tenant = anyOf(tenants);
  const client = new Client(tenant.key, anyOf([SESSIONS, "2025-06-18", "2025-03-26"])).connect();
  searchRegion({ client, tenant });
  client.close();
  check(client.send("POST", "ping", { jsonrpc: "2.0", id: 0, method: "ping" }), {
    "an ended session is unknown": ({ status }) => status === 404,
  });
});
