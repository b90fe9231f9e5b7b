// Ten times the load for a while. The service may refuse calls then, but must lose none, and must
// be quick again afterwards.
import { COMMON, CORRECT, number, steady } from "./lib/settings.js";

export { anyQuery } from "./lib/queries.js";
export { setup } from "./lib/tenants.js";

const [rate, quarter] = [number("RATE", 50), Math.ceil(number("DURATION", 60) / 4)];

/** @param {number} rate @param {number} start */
const phase = (rate, start) => ({
  ...steady("anyQuery", rate),
  startTime: `${start * quarter}s`,
  duration: `${quarter}s`,
});

export const options = {
  ...COMMON,
  scenarios: {
    before: phase(rate, 0),
    spike: phase(10 * rate, 1),
    recovery: phase(rate, 2),
    after: phase(rate, 3),
  },
  thresholds: {
    ...CORRECT,
    "calls_refused{scenario:after}": ["count==0"],
    "call_duration{scenario:after}": [`p(95)<${number("P95_MS", 250)}`],
  },
};
