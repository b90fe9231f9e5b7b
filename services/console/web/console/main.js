// Signs in, and shows the page that the address names.
import { h, put } from "../shared/dom.js";
import { icon, iconButton } from "../shared/icons.js";
import { empty, failure, loading, prose } from "../shared/states.js";
import { Turns } from "../shared/tool.js";
import { Api, ApiError, storedKey } from "./api.js";
import { auditPage } from "./audit.js";
import { connectPage } from "./connect.js";
import { importPage } from "./import/page.js";
import { keysPage } from "./keys/page.js";
import { overviewPage } from "./overview/page.js";
import { brand, signInPage } from "./sign-in.js";
import { usagePage } from "./usage.js";

/**
 * @type {{path: string, title: string, symbol: import("../shared/icons.js").IconName, scope?:
 *   Scope, show: (visit: Visit) => Child}[]}
 */
const PAGES = [
  { path: "overview", title: "Overview", symbol: "globe", scope: "query", show: overviewPage },
  { path: "import", title: "Import", symbol: "upload", scope: "ingest", show: importPage },
  { path: "keys", title: "Keys", symbol: "key", scope: "manage", show: keysPage },
  { path: "usage", title: "Usage", symbol: "chart", show: usagePage },
  { path: "audit", title: "Audit trail", symbol: "list", scope: "manage", show: auditPage },
  { path: "connect", title: "Connect", symbol: "code", show: connectPage },
];
const STORED_THEME = "geomcp theme";
const root = document.documentElement;

function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = theme === system ? "" : theme;
  localStorage.setItem(STORED_THEME, root.dataset.theme);
}

/** @param {string} key */
async function signIn(key) {
  const api = new Api(key);
  const account = await api.manage("account");
  storedKey.set(key);
  const session = new AbortController();
  api.onSignedOut = (reason) => {
    if (session.signal.aborted) return;
    session.abort();
    signOut(reason && `You were signed out: ${reason}`);
  };
  openShell(api, account, session.signal);
}

function signOut(reason = "") {
  storedKey.clear();
  document.title = "Sign in · geomcp";
  put(document.body, signInPage(signIn, reason)).querySelector("input")?.focus();
}

/**
 * @param {Api} api
 * @param {Account} account
 * @param {AbortSignal} session
 */
function openShell(api, account, session) {
  const mayOpen = (/** @type {{scope?: Scope}} */ { scope }) =>
    !scope || account.scopes.includes(scope);
  const links = PAGES.map((page) =>
    h(
      "a",
      { href: `#/${page.path}`, class: mayOpen(page) ? undefined : "locked" },
      icon(page.symbol),
      page.title,
    ),
  );
  const tenant = h(
    "div",
    "tenant",
    h("p", "", h("strong", "", account.tenant.name), h("small", "", account.scopes.join(" · "))),
    iconButton("theme", "Switch between light and dark", toggleTheme),
    iconButton("leave", "Sign out", () => api.onSignedOut("")),
  );
  const main = h("main");
  put(document.body, h("div", "shell", h("aside", "", brand(), h("nav", "", links), tenant), main));

  const visits = new Turns(session);
  function route() {
    const [path, query] = location.hash.slice("#/".length).split("?");
    const page = PAGES.find((one) => one.path === path) ?? PAGES.filter(mayOpen)[0];
    links.forEach((link, index) => (link.ariaCurrent = PAGES[index] === page ? "page" : null));
    document.title = `${page.title} · ${account.tenant.name} · geomcp`;
    const [title, actions] = [h("h1", { tabindex: -1 }, page.title), h("div", "actions")];
    const visit = {
      api,
      account,
      actions,
      session,
      params: new URLSearchParams(query),
      signal: visits.next(),
    };
    const advice = prose(`Sign in with a key that has the scope \`${page.scope}\`.`);
    const content = mayOpen(page)
      ? page.show(visit)
      : empty("key", "This key cannot open this page", advice);
    put(main, h("header", "", title, actions), content);
    title.focus();
  }
  addEventListener("hashchange", route, { signal: session });
  route();
}

async function resume() {
  const key = storedKey.get();
  if (!key) return signOut();
  put(document.body, h("main", "gate", loading()));
  await signIn(key).catch((error) => {
    const isRefused = error instanceof ApiError && [401, 403].includes(error.status);
    if (isRefused) signOut(error.message);
    else put(document.body, h("main", "gate", failure(error, resume)));
  });
}

// A file dropped beside the import's target would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
root.dataset.theme = localStorage.getItem(STORED_THEME) ?? "";
resume();
