// Whatever a feed, a file or a colleague wrote stays text in the console.
import assert from "node:assert/strict";
import {
  MARKUP,
  assertNoMarkup,
  dropFile,
  finish,
  mapOf,
  openConsole,
  painted,
  press,
  sees,
  visit,
} from "./support.mjs";

const SCRIPT_URL = "javascript:document.title='run'";
const event = { time: "2024-04-07", title: MARKUP, type: MARKUP, note: MARKUP, [MARKUP]: 1 };
const events = [
  { ...event, lat: 1, lon: 1, severity: "critical", url: SCRIPT_URL },
  { ...event, lat: 9, lon: 9, time: "2024-04-08", url: `https://example.com/"${MARKUP}` },
  { ...event, time: MARKUP },
];

const page = await openConsole("#/import");
await dropFile(page, `${MARKUP}.json`, JSON.stringify(events));
await page.getByLabel("Source").fill("markup");
await page.keyboard.press("Tab");
await sees(page, `${MARKUP}.json`);
await sees(page.getByRole("table").first(), MARKUP);
await assertNoMarkup(page);
await press(page, "Import 2 events");
await sees(page, `3 rows of ${MARKUP}.json`);
await page.getByRole("row", { name: /<img src=x/ }).waitFor();
await assertNoMarkup(page);

await visit(page, "Show on the map");
await sees(page, "2 events on the map");
await sees(page.locator(".ranking").last(), MARKUP);
const details = page.getByRole("article");
await page.locator(".event").first().click();
await sees(details, `https://example.com/"${MARKUP}`);
assert.equal(await details.getByRole("link").evaluate((link) => link.host), "example.com");
await mapOf(page).click({ position: await painted(page, "critical") });
await sees(details, SCRIPT_URL);
// The title, the type and the payload's value.
assert.equal(await details.getByText(MARKUP, { exact: true }).count(), 3);
assert.equal(await details.getByRole("link").count(), 0);
await assertNoMarkup(page);

await visit(page, "Keys");
await press(page, "New key");
await page.getByLabel("Name").fill(MARKUP);
await press(page, "Create key");
await press(page, "Done");
await sees(page, MARKUP);
await assertNoMarkup(page);
await visit(page, "Audit trail");
await page.getByRole("cell", { name: MARKUP }).waitFor();
await assertNoMarkup(page);
assert.match(await page.title(), /^Audit trail/);

// Even a mistake in the page's own code could not run markup or reach another origin.
page.removeAllListeners("console");
page.removeAllListeners("request");
const refused = await page.evaluate(async () => {
  const directives = [];
  addEventListener("securitypolicyviolation", (event) => directives.push(event.effectiveDirective));
  try {
    document.body.innerHTML = "<b>bold</b>";
  } catch {
    document.body.setAttribute("style", "color: red");
  }
  await fetch("data:,elsewhere").catch(() => {});
  for (let waits = 0; directives.length < 3 && waits < 100; waits++)
    await new Promise((next) => setTimeout(next, 100));
  return directives.sort();
});
assert.deepEqual(refused, ["connect-src", "require-trusted-types-for", "style-src-attr"]);
await finish();
