import { h, svg } from "./dom.js";

const CIRCLE = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18";
const PATHS = {
  alert: `${CIRCLE}M12 7.5v5.5M12 16.5v.01`,
  back: "M14 6l-6 6l6 6",
  chart: "M5 20v-7M12 20V4M19 20V9",
  check: "M5 12.5l4.5 4.5L19 7",
  code: "M8 7l-5 5l5 5M16 7l5 5l-5 5M13.5 5l-3 14",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M7.5 11l4.5 4.5l4.5-4.5M5 20h14",
  file: "M6 3h8l5 5v13H6zM13.5 3v5.5H19",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  globe: `${CIRCLE}M3 12h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18`,
  key: "M8 11a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M11.3 12.3L20 3.5M16.5 7.2l3 3",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4l-4 4",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6v.01M4.5 12v.01M4.5 18v.01",
  minus: "M6 12h12",
  plus: "M6 12h12M12 6v12",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13M15.5 15.5L20 20",
  theme: `${CIRCLE}v18M12 8h7.5M12 12h9M12 16h7.5`,
  upload: "M12 16V5M7.5 9L12 4.5L16.5 9M5 20h14",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}

/** @type {(name: IconName, label: string, onclick: () => unknown) => HTMLButtonElement} */
export const iconButton = (name, label, onclick) =>
  h(
    "button",
    { type: "button", class: "button square", "aria-label": label, title: label, onclick },
    icon(name),
  );
