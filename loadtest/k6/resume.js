// Streams that are dropped and resumed, on whichever edge is next.
import { COMMON, CORRECT, number, steady } from "./lib/settings.js";

export { dropAndResume } from "./lib/streams.js";
export { setup } from "./lib/tenants.js";

export const options = {
  ...COMMON,
  scenarios: { drops: steady("dropAndResume", number("RATE", 5), { lasting: 3 }) },
  thresholds: { ...CORRECT, streams_resumed: ["count>0"] },
};
