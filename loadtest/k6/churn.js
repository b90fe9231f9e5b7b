// Sessions that open, make one call and end.
import { COMMON, HEALTHY, number, steady } from "./lib/settings.js";

export { visit } from "./lib/sessions.js";
export { setup } from "./lib/tenants.js";

export const options = {
  ...COMMON,
  scenarios: { visits: steady("visit", number("RATE", 15)) },
  thresholds: HEALTHY,
};
