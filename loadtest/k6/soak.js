// The mix for an hour. Its last tenth is judged by itself too, where a leak or a growing table shows.
import { COMMON, HEALTHY, number, steady } from "./lib/settings.js";
import { scenarios } from "./mix.js";

export { anyQuery, dropAndResume, setup, visit } from "./mix.js";

const seconds = number("DURATION", 3600);
const late = {
  ...steady("anyQuery", number("RATE", 50) / 10),
  startTime: `${0.9 * seconds}s`,
  duration: `${Math.ceil(0.1 * seconds)}s`,
};

export const options = {
  ...COMMON,
  scenarios: { ...scenarios(seconds), late },
  thresholds: { ...HEALTHY, "call_duration{scenario:late}": [`p(95)<${number("P95_MS", 250)}`] },
};
