// The view that a chat shows for search, aggregate and dashboard_stats.
import { put } from "../shared/dom.js";
import { empty, failure, loading, notes, nothingFound } from "../shared/states.js";
import { unwrap } from "../shared/tool.js";
import { aggregateView } from "./aggregate.js";
import { dashboardView } from "./dashboard.js";
import { connect } from "./host.js";
import { searchView } from "./search.js";

/** @type {Arguments} */
let args = {};

put(document.body, loading());
const connected = connect({
  "tool-input": (params) => (args = given(params.arguments ?? {})),
  "tool-result": (result) => show(result).catch((error) => put(document.body, failure(error))),
  "tool-cancelled": ({ reason }) =>
    put(document.body, empty("alert", "The call was cancelled", reason)),
});
connected.catch((error) => put(document.body, failure(error)));

/**
 * Leaves out what the server counts as absent.
 * @type {(all: Arguments) => Arguments}
 */
const given = (all) =>
  Object.fromEntries(
    Object.entries(all).filter(([, value]) => !["", "null"].includes(String(value))),
  );

/**
 * A host need not say which tool it called, so the result's shape tells.
 * @param {ToolResult} answer
 */
async function show(answer) {
  const [result, means] = [unwrap(answer), await connected];
  if (result.results?.length === 0 || result.groups?.length === 0) {
    return put(document.body, nothingFound(result.notes));
  }
  const view =
    "results" in result ? searchView : "groups" in result ? aggregateView : dashboardView;
  put(document.body, view(result, args, means), notes(result.notes));
}
