// The MCP App, driven by the official host bridge.
import assert from "node:assert/strict";
import { client, page, show, tools, view } from "./chat.mjs";
import {
  MARKUP,
  addEvents,
  assertNoMarkup,
  clickColour,
  eventually,
  finish,
  mapOf,
  painted,
  press,
  sees,
  tileShows,
} from "./support.mjs";

const viewed = tools.filter((tool) => tool._meta?.ui).map(({ name }) => name);
assert.deepEqual(viewed.sort(), ["aggregate", "dashboard_stats", "search"]);
assert.deepEqual((await client.listResources()).resources, []);
assert(client.getServerCapabilities().extensions["io.modelcontextprotocol/ui"]);

await addEvents("quakes", [
  {
    time: "2024-04-01T01:00Z",
    lat: 35.2,
    lon: 139.1,
    title: "Odawara",
    severity: "info",
    mag: 3,
    url: "https://example.com/1",
  },
  { time: "2024-04-01T02:00Z", lat: 35.7, lon: 139.7, title: "Tokyo", severity: "info", mag: 4 },
  { time: "2024-04-03T03:00Z", lat: -12, lon: -77, title: "Lima", severity: "warning", mag: 5 },
  {
    time: "2024-04-03T04:00Z",
    lat: 47,
    lon: 7,
    title: MARKUP,
    type: MARKUP,
    severity: "critical",
    mag: 7,
    note: MARKUP,
    url: `javascript:${MARKUP}`,
  },
]);
const details = view.getByRole("article");

await show("search", { limit: 3 });
await sees(view, "The first 3 events");
await press(view, "Load more");
await sees(view, "4 events");
assert((await page.locator("iframe").boundingBox()).height > 300, "the frame did not grow");
await mapOf(view).hover({ position: await painted(view, "critical") });
await sees(view.locator(".tooltip"), MARKUP);
await clickColour(view, "critical");
await sees(details, `javascript:${MARKUP}`);
assert.equal(await details.getByText(MARKUP, { exact: true }).count(), 3);
await assertNoMarkup(view);
await press(view, "Back");
await press(view, "Odawara");
await details.getByRole("link").click();
const opened = () => page.evaluate(() => String(window.openedLinks));
await eventually(
  "the host opens the link",
  async () => (await opened()) === "https://example.com/1",
);

// Dragging moves a mark with the pointer, and zooming in takes it away from the middle.
const [before, { x, y, width }] = [
  await painted(view, "critical"),
  await mapOf(view).boundingBox(),
];
await page.mouse.move(x + 200, y + 200);
await page.mouse.down();
await page.mouse.move(x + 240, y + 200);
await page.mouse.up();
const dragged = await painted(view, "critical");
assert(Math.abs(dragged.x - before.x - 40) < 1, `it moved from ${before.x} to ${dragged.x}`);
await press(view, "Zoom in");
const zoomed = await painted(view, "critical");
assert(Math.abs(zoomed.x - width / 2 - 2 * (dragged.x - width / 2)) < 2);

const surface = () =>
  view.locator(".explorer").evaluate((one) => getComputedStyle(one).backgroundColor);
const light = await surface();
await page.evaluate(() => window.bridge.setHostContext({ theme: "dark" }));
await eventually("the view turns dark", async () => (await surface()) !== light);

await show("aggregate", { group_by: "cell" });
await press(view, "35° N, 139° E 2");
await sees(view, "Tokyo");
await sees(view, "Odawara");
assert((await painted(view, "series-0")).pixels > 0);

const readout = view.getByRole("status");
await show("aggregate", { group_by: "severity", then_by: "day" });
await view.getByRole("group").press("Home");
assert.match(await readout.innerText(), /1 Apr 2024\s+Critical\s+0\s+Warning\s+0\s+Info\s+2/);
await show("aggregate", { group_by: "day", metric: "avg", field: "mag" });
await view.getByRole("group").press("End");
assert.match(await readout.innerText(), /3 Apr 2024\s+Average mag\s+6/);
await show("aggregate", { group_by: "event_type" });
await sees(view, MARKUP);
await assertNoMarkup(view);
await show("aggregate", { metric: "max", field: "mag" });
await tileShows(view, "Greatest mag", 7);

const twoDays = { to: "2024-04-03", window_hours: 48 };
await show("dashboard_stats", twoDays);
await tileShows(view, "Events", 2);
await sees(view, "2 events on the map");
await sees(view, "Events by hour");

// A host need not pass calls on.
await show("dashboard_stats", twoDays, { capabilities: {} });
await sees(view, "Peru");
assert.equal(await mapOf(view).count(), 0);
await show("search", { fields: "mag", limit: 1 }, { capabilities: {} });
await sees(view, "mag 7");

await show("search", { region: "Iceland" });
await sees(view, "Nothing found");
await show("search", { where: "magg>1" });
await view.getByRole("alert").filter({ hasText: "did you mean mag" }).waitFor();
await show("search", {}, { isCancelled: true });
await sees(view, "The call was cancelled");
await client.close();
await finish();
