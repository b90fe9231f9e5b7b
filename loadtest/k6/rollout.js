// The mix, for the length of an upgrade. Calls may be slow or told to wait, but none may be lost.
import { COMMON, CORRECT } from "./lib/settings.js";
import { scenarios } from "./mix.js";

export { anyQuery, dropAndResume, setup, visit } from "./mix.js";

export const options = {
  ...COMMON,
  scenarios: scenarios(240),
  thresholds: { ...CORRECT, streams_resumed: ["count>0"] },
};
