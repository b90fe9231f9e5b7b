// Prints the caption of the map that the console opens on, once it has drawn every severity.
import assert from "node:assert/strict";
import { finish, openConsole, painted } from "./support.mjs";

const page = await openConsole();
console.log(await page.locator(".caption[aria-busy=false]").innerText());
for (const colour of ["info", "warning", "critical"])
  assert((await painted(page, colour)).pixels > 0);
await finish();
