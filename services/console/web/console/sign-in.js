import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { failure, prose } from "../shared/states.js";
import { field, form, input, submit } from "./controls.js";

export const brand = () => h("div", "brand", h("span", "", icon("globe")), "geomcp");

/** @type {(signIn: (key: string) => Promise<void>, reason: string) => HTMLElement} */
export function signInPage(signIn, reason) {
  const notice = reason ? failure(reason) : null;
  const act = async (/** @type {FormData} */ values) => {
    notice?.remove();
    const key = String(values.get("key")).trim();
    // A header could not carry it.
    if (!/^[!-~]+$/.test(key)) throw new Error("A key has no spaces or special characters.");
    await signIn(key);
  };
  const key = input({ name: "key", type: "password", required: true, placeholder: "gmk_…" });
  const about = h("p", "muted", "Your key stays in this tab until you close it.");
  const help = "No key yet? Your operator makes one with `geomcp key create`.";
  return h(
    "main",
    "gate",
    brand(),
    h(
      "section",
      "card",
      h("div", "", h("h1", "", "Sign in"), about),
      form(act, [field("API key", key), notice], submit("Sign in")),
    ),
    h("small", "", prose(help)),
  );
}
