// Every kind of call once, for each key.
import { download, fullPage } from "./lib/bulk.js";
import { Client, SESSIONS, STATELESS, watched } from "./lib/client.js";
import { SHARES } from "./lib/queries.js";
import { visit } from "./lib/sessions.js";
import { COMMON, CORRECT } from "./lib/settings.js";
import { drops } from "./lib/streams.js";

export { setup } from "./lib/tenants.js";

export const options = { ...COMMON, iterations: 1, thresholds: CORRECT };

export default watched((/** @type {import("./lib/tenants.js").Tenant[]} */ tenants) => {
  for (const tenant of tenants) {
    const queries = [...SHARES.map(([query]) => query), fullPage, download];
    const stateless = new Client(tenant.key, STATELESS);
    const client = new Client(tenant.key, SESSIONS).connect();
    for (const query of queries) query({ client: stateless, tenant });
    for (const query of [...queries, ...drops(tenant)]) query({ client, tenant });
    client.close();
    visit([tenant]);
  }
});
