// A map of more events than it counts at once, on cell edges and across the antimeridian.
import assert from "node:assert/strict";
import { connect } from "../connect.mjs";
import {
  eventually,
  finish,
  mapOf,
  openConsole,
  painted,
  press,
  sees,
  tileShows,
} from "./support.mjs";

const { client, call } = await connect();
const count = async (filter) => (await call("aggregate", filter)).total;
const written = (number) => number.toLocaleString("en");
const total = await count({});

const page = await openConsole();
const caption = page.locator(".caption[aria-busy=false]");
await tileShows(page, "Events", written(total));
assert.equal(await page.getByLabel("Period").inputValue(), "all");

const [, drawn, since] = (await caption.innerText()).match(/^([\d,]+) .* since (.*UTC)/);
const recent = await count({ from: new Date(since).toISOString() });
assert.equal(drawn, written(recent));
assert(recent > 35_000 && recent < 45_000, `${recent} events were counted`);
await press(page, "Map the whole period");
await caption.filter({ hasText: new RegExp(`^${written(total)} events .* cells$`) }).waitFor();
assert((await painted(page, "critical")).pixels > 0);

// By keyboard, to the antimeridian and in until events show one by one.
let area;
page.on("request", (request) => (area = request.postDataJSON()?.params?.arguments.bbox ?? area));
const { width } = await mapOf(page).boundingBox();
const steps = Math.round(((180 - 11) * width) / 360 / 60);
for (const key of [...Array(steps).fill("ArrowRight"), "ArrowDown", ..."+++"])
  await mapOf(page).press(key);
await eventually("the events around the antimeridian show", async () => {
  const [west, , east] = area?.split(",").map(Number) ?? [];
  const exact = `${written(await count({ bbox: area }))} events in this area`;
  return (
    west > 0 &&
    east < 0 &&
    east + 360 - west < 60 &&
    page.getByText(exact, { exact: true }).isVisible()
  );
});
await eventually("an event opens", async () => {
  await mapOf(page).press("Enter");
  return page.getByRole("article").isVisible();
});

// An outage is shown, and the page recovers by itself.
await page.route("**/mcp", (route) => route.abort());
await page.getByLabel("Severity").selectOption("critical");
await sees(page, "The service cannot be reached.");
await sees(page, "Reconnecting");
assert(await mapOf(page).isHidden(), "the last filter's figures still show");
await page.unroute("**/mcp");
await tileShows(page, "Events", written(await count({ min_severity: "critical" })));

await page.setViewportSize({ width: 360, height: 740 });
for (const name of ["overview", "import", "keys", "usage", "audit", "connect"]) {
  await page.evaluate((name) => (location.hash = `#/${name}`), name);
  await page.locator(`a[aria-current][href="#/${name}"]`).waitFor();
  await eventually(`${name} loads`, async () => (await page.locator(".skeleton").count()) === 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
}
await client.close();
await finish();
