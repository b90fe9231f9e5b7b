// Full pages and downloads beside small calls, which must stay quick.
import { COMMON, HEALTHY, number, steady } from "./lib/settings.js";

export { anyLarge } from "./lib/bulk.js";
export { anyQuery } from "./lib/queries.js";
export { setup } from "./lib/tenants.js";

const rate = number("RATE", 50);

export const options = {
  ...COMMON,
  scenarios: {
    small: steady("anyQuery", rate),
    large: steady("anyLarge", rate / 25, { lasting: 2 }),
  },
  thresholds: HEALTHY,
};
