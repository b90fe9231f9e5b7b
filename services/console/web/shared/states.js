// What stands in for content that is loading, absent or broken.
import { button, h, put } from "./dom.js";
import { date } from "./format.js";
import { icon } from "./icons.js";

const ISO_TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * The server puts names in backticks.
 * @type {(message: string) => Child}
 */
export const prose = (message) =>
  message.split(/`([^`]*)`/).map((part, index) => (index % 2 ? h("code", "", part) : part));

export const loading = (lines = 4) =>
  h(
    "div",
    { class: "skeleton", role: "status", "aria-label": "Loading" },
    Array.from({ length: lines }, () => h("i")),
  );

/**
 * @param {import("./icons.js").IconName} symbol
 * @param {string} title
 * @param {Child} [advice]
 * @param {Child} [action]
 */
export function empty(symbol, title, advice, action) {
  return h("div", "empty", icon(symbol), h("strong", "", title), h("p", "", advice), action);
}

/**
 * The notes of an empty result say what the data covers.
 * @type {(notes?: string[], action?: Child) => HTMLElement}
 */
export function nothingFound(notes = [], action) {
  const advice = notes
    .join(" ")
    .replace(ISO_TIME, (time) => (Date.parse(time) ? date(time) : time));
  return empty("search", "Nothing found", prose(advice), action);
}

/** @type {(error: unknown, retry?: () => unknown) => HTMLElement} */
export const failure = (error, retry) =>
  h(
    "div",
    { class: "failure", role: "alert" },
    icon("alert"),
    h("p", "", prose(messageOf(error))),
    retry && button("Try again", retry),
  );

/** @type {(sentences?: string[]) => Child} */
export const notes = (sentences = []) =>
  sentences.length > 0 &&
  h(
    "ul",
    "notes",
    sentences.map((sentence) => h("li", "", prose(sentence))),
  );

/** @type {WeakMap<Element, object>} */
const newestFill = new WeakMap();

/**
 * Shows a placeholder in `slot`, and then the content or a failure with a way to try again.
 * @param {HTMLElement} slot
 * @param {() => Promise<Child>} make
 */
export function fill(slot, make) {
  const waiting = make().catch((error) => failure(error, () => fill(slot, make)));
  newestFill.set(slot, waiting);
  waiting.then((content) => newestFill.get(slot) === waiting && put(slot, content));
  return put(slot, loading());
}
