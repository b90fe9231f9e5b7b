// What the environment says to test, and how hard. docs/load-testing.md lists the variables.
/* global __ENV */

/** @param {string} name */
function list(name) {
  if (!__ENV[name]) throw new Error(`set ${name}; see docs/load-testing.md`);
  return __ENV[name].split(",").map((item) => item.trim());
}

/** @param {string} name @param {number} otherwise */
export function number(name, otherwise) {
  const value = Number(__ENV[name] ?? otherwise);
  if (!(value > 0)) throw new Error(`${name} must be a number above zero, not "${__ENV[name]}"`);
  return value;
}

export const URLS = list("GEOMCP_URL").map((url) => url.replace(/\/$/, ""));
export const KEYS = list("GEOMCP_KEY");

/**
 * Starts `exec` at a fixed rate however slow the service is, so slowness cannot hide itself.
 * @param {string} exec
 * @param {number} rate Starts a second.
 * @param {{seconds?: number, lasting?: number}} times The run's default length, and a start's.
 * @returns {import("k6/options").Scenario}
 */
export function steady(exec, rate, { seconds = 60, lasting = 0.2 } = {}) {
  return {
    executor: "constant-arrival-rate",
    exec,
    rate: Math.ceil(rate * 60),
    timeUnit: "1m",
    duration: `${number("DURATION", seconds)}s`,
    // Longer than a request's timeout, so that one which hangs is counted.
    gracefulStop: "90s",
    preAllocatedVUs: Math.ceil(rate * lasting) + 5,
    maxVUs: Math.ceil(rate * (lasting + 5)) + 5,
  };
}

/** What every scenario must meet. */
export const CORRECT = { checks: ["rate==1"], calls_lost: ["count==0"] };

/** What a service within its capacity meets besides. */
export const HEALTHY = {
  ...CORRECT,
  calls_refused: ["count==0"],
  "call_duration{size:small}": [`p(95)<${number("P95_MS", 250)}`],
};

/** @type {import("k6/options").Options} */
export const COMMON = { summaryTrendStats: ["med", "p(95)", "p(99)", "max"] };
