// Elements are only ever built from nodes and text, so no string is parsed as markup.

/** @typedef {Record<string, string | number | boolean | undefined | object>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Attributes} attributes A class, or attributes, `on…` listeners and a `style`.
 * @param {Child[]} children
 */
export function h(tag, attributes = "", ...children) {
  return put(dress(document.createElement(tag), attributes), children);
}

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  put(dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function put(element, ...children) {
  element.replaceChildren(...flatten(children));
  return element;
}

/**
 * Like `put`, for content that is replaced unasked: the focus stays where it was.
 * @type {(element: HTMLElement, ...children: Child[]) => void}
 */
export function renew(element, ...children) {
  const stops = () => [...element.querySelectorAll("button, [tabindex]")];
  const place = stops().findIndex((stop) => stop.matches(":focus-visible"));
  put(element, children);
  const stop = stops()[place];
  if (stop instanceof HTMLElement) stop.focus({ preventScroll: true });
}

/** @type {(child: Child) => (Node | string)[]} */
const flatten = (child) => (Array.isArray(child) ? child.flatMap(flatten) : child ? [child] : []);

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {string | Attributes} attributes
 */
function dress(element, attributes) {
  const all = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (typeof value === "object") {
      // The content security policy forbids the attribute, but not its properties.
      Object.assign(element.style, value);
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  return element;
}

/** @type {(label: Child, onclick: () => unknown, kind?: string) => HTMLButtonElement} */
export const button = (label, onclick, kind = "") =>
  h("button", { type: "button", class: `button ${kind}`, onclick }, label);

/** @type {(title: Child, ...children: Child[]) => HTMLElement} */
export const card = (title, ...children) => h("section", "card", h("h2", "", title), children);

/** @type {(rows: [string, Child][]) => HTMLElement} */
export const facts = (rows) =>
  h(
    "dl",
    "facts",
    rows.map(([name, value]) => value && [h("dt", "", name), h("dd", "", value)]),
  );

/** @type {(tone: string, text: string) => HTMLElement} */
export const badge = (tone, text) => h("span", `badge ${tone}`, text);

/** @type {(share: number) => string} */
export const percent = (share) => `${100 * share}%`;
