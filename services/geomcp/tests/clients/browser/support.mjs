// Chromium, and pages that fail the test if they throw, break their policy or leave their host.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";

export const { GEOMCP_URL, GEOMCP_KEY } = process.env;
const { TEST_CHROMIUM, TEST_PUBLIC_URL = GEOMCP_URL } = process.env;
export const PUBLIC_URL = TEST_PUBLIC_URL;
export const MARKUP = `<img src=x onerror="document.title='run'"><b>bold</b>`;
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

assert(TEST_CHROMIUM, "run this through scripts/test, which provides Chromium");
const alias = `MAP ${new URL(PUBLIC_URL).host} ${new URL(GEOMCP_URL).host}`;
const browser = await chromium.launch({
  executablePath: TEST_CHROMIUM,
  args: ["--disable-gpu", `--host-resolver-rules=${alias}`],
});
const problems = [];

export async function newPage(hosts = [new URL(PUBLIC_URL).host]) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on(
    "console",
    (line) => /Content Security|Trusted/.test(line.text()) && problems.push(line.text()),
  );
  page.on("request", (request) => {
    const { host } = new URL(request.url());
    if (host && !hosts.includes(host)) problems.push(`a request for ${request.url()}`);
  });
  return page;
}

export async function finish() {
  await browser.close();
  assert.deepEqual(problems, []);
}

export async function eventually(what, holds) {
  for (const end = Date.now() + PATIENCE_MS; !(await holds()); await setTimeout(100)) {
    assert(Date.now() < end, `never happened: ${what}`);
  }
}

export async function signIn(page, key = GEOMCP_KEY) {
  await page.getByLabel("API key").fill(key);
  await page.keyboard.press("Enter");
}

export async function openConsole(fragment = "", key = GEOMCP_KEY) {
  const page = await newPage();
  await page.goto(`${PUBLIC_URL}/console${fragment}`);
  await signIn(page, key);
  await page.getByRole("navigation").waitFor();
  return page;
}

export const press = (scope, name) => scope.getByRole("button", { name }).click();
export const visit = (page, name) => page.getByRole("link", { name, exact: true }).click();
export const sees = (scope, text) =>
  scope.getByText(text, { exact: true }).filter({ visible: true }).first().waitFor();

/** Waits until the tile with this label has this figure. */
export const tileShows = (scope, label, figure) =>
  scope.locator(`.tile:has(.label:text-is("${label}")) > strong:text-is("${figure}")`).waitFor();

export async function addEvents(source, events) {
  const response = await fetch(`${GEOMCP_URL}/ingest/events?source=${source}`, {
    method: "POST",
    headers: { authorization: `Bearer ${GEOMCP_KEY}` },
    body: JSON.stringify(events),
  });
  assert.equal(response.status, 200, await response.text());
}

export async function dropFile(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
}

export const mapOf = (scope) => scope.getByRole("application");

/** How many of the map's pixels have a colour of the theme, and where their middle is. */
export const painted = (scope, colour) =>
  mapOf(scope).evaluate(async (canvas, colour) => {
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    canvas.style.color = `var(--${colour})`;
    const wanted = getComputedStyle(canvas).color.match(/\d+/g);
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let [pixels, x, y] = [0, 0, 0];
    for (let at = 0; at < data.length / 4; at++) {
      const matches = wanted.every((part, index) => Math.abs(data[4 * at + index] - part) < 4);
      if (matches) [pixels, x, y] = [pixels + 1, x + (at % width), y + Math.floor(at / width)];
    }
    return { pixels, x: x / pixels, y: y / pixels };
  }, colour);

export async function clickColour(scope, colour) {
  const { pixels, x, y } = await painted(scope, colour);
  assert(pixels > 0, `nothing on the map is ${colour}`);
  await mapOf(scope).click({ position: { x, y } });
}

export async function assertNoMarkup(scope) {
  assert.equal(await scope.locator("img, a[href^='javascript'], b:text-is('bold')").count(), 0);
}
