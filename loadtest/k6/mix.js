// A working day: all tenants, tools and revisions, with some new sessions and dropped streams.
import { COMMON, HEALTHY, number, steady } from "./lib/settings.js";

export { anyQuery } from "./lib/queries.js";
export { visit } from "./lib/sessions.js";
export { dropAndResume } from "./lib/streams.js";
export { setup } from "./lib/tenants.js";

const rate = number("RATE", 50);

/** @param {number} [seconds] */
export const scenarios = (seconds) => ({
  queries: steady("anyQuery", rate, { seconds }),
  visits: steady("visit", rate / 25, { seconds }),
  drops: steady("dropAndResume", rate / 25, { seconds, lasting: 3 }),
});

export const options = { ...COMMON, scenarios: scenarios(), thresholds: HEALTHY };
