// Form fields, tables and dialogs.
import { button, h, put } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { failure } from "../shared/states.js";

/** @typedef {import("../shared/dom.js").Attributes} Attributes */

/** @type {(label: string, control: HTMLElement, hint?: Child) => HTMLElement} */
export const field = (label, control, hint) =>
  h("label", "field", h("span", "", label), control, hint && h("small", "", hint));

/** @type {(attributes: Attributes) => HTMLInputElement} */
export const input = (attributes) =>
  h("input", { autocomplete: "off", spellcheck: "false", ...attributes });

/** @type {(options: string[][]) => HTMLElement[]} */
export const optionsOf = (options) =>
  options.map(([value, label]) => h("option", { value }, label ?? value));

/** @type {(attributes: Attributes, options: string[][], value?: string) => HTMLSelectElement} */
export function select(attributes, options, value) {
  const element = h("select", attributes, optionsOf(options));
  if (value !== undefined) element.value = value;
  return element;
}

/** @type {(label: string, kind?: string) => HTMLButtonElement} */
export const submit = (label, kind = "primary") => h("button", `button ${kind}`, label);

/**
 * A form that is disabled while `act` runs, and shows why it failed.
 * @type {(act: (values: FormData) => Promise<unknown>, fields: Child, buttons: Child) => HTMLFormElement}
 */
export function form(act, fields, buttons) {
  const problem = h("div");
  const element = h("form", "stack", fields, problem, h("div", "buttons", buttons));
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    put(problem);
    await act(new FormData(element)).catch((error) => put(problem, failure(error)));
    element.ariaBusy = "false";
  };
  return element;
}

/** @type {(title: string, content: (close: () => void) => Child) => HTMLDialogElement} */
export function dialog(title, content) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  put(
    element,
    h("h2", "", title),
    content(() => element.close()),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * A heading that starts with `#` is over numbers.
 * @type {(headings: string[], cells: Child[]) => HTMLElement}
 */
export const row = (headings, cells) =>
  h(
    "tr",
    "",
    cells.map((cell, index) => {
      const label = headings[index].replace("#", "");
      return h(
        "td",
        { class: label === headings[index] ? undefined : "number", "data-label": label },
        cell,
      );
    }),
  );

/**
 * On a narrow screen, each row of a `wide` table becomes a block.
 * @type {(headings: string[], rows: Child[][], kind?: string) => HTMLTableElement}
 */
export function table(headings, rows, kind = headings.length > 3 ? "wide" : "") {
  const heads = headings.map((heading) =>
    h("th", heading.startsWith("#") ? "number" : "", heading.replace("#", "")),
  );
  const body = rows.map((cells) => row(headings, cells));
  return h("table", kind, h("thead", "", h("tr", "", heads)), h("tbody", "", body));
}

/**
 * Text with a button that copies it.
 * @param {string} text
 */
export function snippet(text) {
  const code = h("pre", "", text);
  const copy = button([icon("copy"), "Copy"], () => {
    // `navigator.clipboard` does not exist on a page served over plain HTTP.
    getSelection()?.selectAllChildren(code);
    if (!document.execCommand("copy")) return;
    getSelection()?.empty();
    put(copy, icon("check"), "Copied");
    setTimeout(() => put(copy, icon("copy"), "Copy"), 2000);
  });
  return h("div", "snippet", code, copy);
}

/**
 * Saves the file at the address that `act` gives.
 * @type {(label: string, act: () => Promise<string>, name: string) => HTMLElement}
 */
export function downloadButton(label, act, name) {
  const element = button([icon("download"), label], async () => {
    element.disabled = true;
    try {
      h("a", { href: await act(), download: name }).click();
    } catch (error) {
      dialog("The download failed", (close) => [
        failure(error),
        h("div", "buttons", button("Close", close)),
      ]);
    }
    element.disabled = false;
  });
  return element;
}
