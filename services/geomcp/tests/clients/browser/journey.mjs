// A tenant's first visit, from signing in to reading its usage.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import {
  GEOMCP_KEY,
  GEOMCP_URL,
  PUBLIC_URL,
  addEvents,
  clickColour,
  dropFile,
  eventually,
  finish,
  newPage,
  painted,
  press,
  sees,
  signIn,
  tileShows,
  visit,
} from "./support.mjs";

const FILE = `Nr,Wann,Nord,Ost,title,severity,depth
1,03/04/2024,35.7,139.7,Tokyo slide,info,3
2,05/04/2024,-33.9,18.4,Cape slide,warning,12
3,06/04/2024,46.9,7.4,Bern slide,info,40
4,someday,10,10,Broken row,info,1
`;

const page = await newPage();
const dialog = page.getByRole("dialog");
const alert = (pattern) => page.getByRole("alert").filter({ hasText: pattern }).waitFor();
async function downloaded(name) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, name)]);
  return readFile(await download.path(), "utf8");
}

await page.goto(`${PUBLIC_URL}/console`);
await signIn(page, "gmk_wrong");
await alert(/key/);
await signIn(page);
await sees(page, "No events yet");

// No column has a known name and the dates fit either order, so the mapping needs correcting.
await visit(page, "Import a file");
await dropFile(page, "slides.csv", FILE);
await alert(/name one with “Time”/);
await page.getByLabel("Time", { exact: true }).selectOption("wann");
await alert(/“Date order”/);
await page.getByLabel("Date order").selectOption("dmy");
await page.getByLabel("Latitude").selectOption("nord");
await page.getByLabel("Longitude").selectOption("ost");
await page.getByRole("cell", { name: "Switzerland 46.9° N, 7.4° E" }).waitFor();
await sees(page, "3 Apr 2024, 00:00 UTC");
await press(page, "Import 3 events");
await tileShows(page, "Inserted", 3);
await tileShows(page, "Rejected", 1);
await page.getByRole("row", { name: /^5 .*someday/ }).waitFor();

await visit(page, "Show on the map");
await tileShows(page, "Events", 3);
await sees(page, "3 events on the map");
await clickColour(page, "warning");
await page.getByRole("heading", { name: "Cape slide" }).waitFor();
await sees(page, "33.9° S, 18.4° E");
await page.keyboard.press("Escape");

await page.getByLabel("Country").selectOption("Japan");
await tileShows(page, "Events", 1);
await page.getByLabel("Country").selectOption("");
await page.getByLabel("Condition").fill("dept>10");
await page.keyboard.press("Enter");
await alert(/did you mean depth/);
await page.getByLabel("Condition").fill("depth>10");
await page.keyboard.press("Enter");
await tileShows(page, "Events", 2);
await page.reload();
await sees(page, "2 events on the map");
assert.equal((await downloaded("Export CSV")).trim().split("\n").length, 1 + 2);

await sees(page, "Live");
assert.equal((await painted(page, "critical")).pixels, 0);
const arrival = { time: "2024-04-07", lat: -12, lon: -77, severity: "critical" };
await addEvents("slides", [
  { ...arrival, title: "Lima slide", depth: 20 },
  { ...arrival, title: "Too shallow to match", depth: 1 },
]);
await sees(page, "Lima slide");
await tileShows(page, "Critical", 1);
await sees(page, "3 events on the map");
assert((await painted(page, "critical")).pixels > 0);

// A recent period has no end, so a clock that runs ahead hides nothing.
await addEvents("slides", [{ ...arrival, time: new Date(Date.now() + 3_600_000), depth: 30 }]);
await page.getByLabel("Period").selectOption("24h");
await tileShows(page, "Events", 1);

await visit(page, "Keys");
await press(page, "New key");
await dialog.getByLabel("Name").fill("analyst");
await press(dialog, "Create key");
const secret = await dialog.locator("pre").first().innerText();
await press(dialog, "Done");
const headers = { authorization: `Bearer ${secret}`, "content-type": "application/json" };
async function ask(method, params) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  return (await fetch(`${GEOMCP_URL}/mcp`, { method: "POST", headers, body })).status;
}
for (const name of ["search", "aggregate"]) assert.equal(await ask("tools/call", { name }), 200);

// The new key has only the scope `query`, and its session ends with it.
const guest = await newPage();
await guest.goto(`${PUBLIC_URL}/console/#/keys`);
await signIn(guest, secret);
await sees(guest, "This key cannot open this page");
const analyst = page.getByRole("row", { name: /analyst/ });
await press(analyst, "Revoke");
await press(dialog, "Revoke key");
await sees(analyst, "Revoked");
await eventually("the key is refused", async () => (await ask("tools/list")) === 401);
await visit(guest, "Usage");
await guest.getByText("You were signed out").waitFor();

// Usage is written in batches.
await visit(page, "Usage");
await eventually("the key's calls show", async () => {
  await page.reload();
  await page.getByRole("heading", { name: "By key" }).waitFor();
  return page.getByRole("row", { name: "analyst 2 0" }).isVisible();
});
await page.locator(".tile", { hasText: /^Stored events6 of 10,000,000/ }).waitFor();
assert.match(await downloaded("Download CSV"), /"analyst","search"/);

await visit(page, "Audit trail");
await page.getByLabel("Action").selectOption("keys/revoke");
await page.getByRole("row", { name: /keys\/revoke analyst/ }).waitFor();

await visit(page, "Connect");
await page.getByLabel("Cursor").check();
await page.getByLabel("Fill in this session's key").check();
await press(page, "Copy");
await sees(page, "Copied");

await press(page, "Sign out");
await page.reload();
await page.getByLabel("API key").evaluate((input) => (input.type = "text"));
await page.keyboard.press("Control+V");
const { geomcp } = JSON.parse(await page.getByLabel("API key").inputValue()).mcpServers;
assert.equal(geomcp.url, `${PUBLIC_URL}/mcp`);
assert.equal(geomcp.headers.Authorization, `Bearer ${GEOMCP_KEY}`);
await finish();
