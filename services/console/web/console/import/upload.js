import { ApiError, BASE, UNREACHABLE } from "../api.js";

/** @typedef {(stage: string, percent: number) => void} OnProgress */

/**
 * Sends a file to /ingest/events. Unlike fetch, XMLHttpRequest reports an upload's progress.
 * @param {import("../api.js").Api} api
 * @param {{file: File, options: string[][], signal: AbortSignal, onProgress: OnProgress}} upload
 * @returns {Promise<ImportReport>}
 */
export async function upload(api, { file, options, signal, onProgress }) {
  const request = new XMLHttpRequest();
  const query = new URLSearchParams([["file_name", file.name], ...options]);
  request.open("POST", `${BASE}/ingest/events?${query}`);
  request.setRequestHeader("authorization", `Bearer ${api.key}`);
  request.setRequestHeader("accept", "application/x-ndjson");
  const lastUpdate = () => JSON.parse(request.responseText.split("\n").at(-2) ?? "{}");
  request.upload.onprogress = ({ loaded, total }) => onProgress("sending", (100 * loaded) / total);
  request.onprogress = () => {
    const { progress } = request.status === 200 ? lastUpdate() : {};
    if (progress) onProgress(progress.stage, progress.percent);
  };
  signal.addEventListener("abort", () => request.abort());
  await new Promise((end) => {
    request.onloadend = end;
    request.send(file);
  });
  signal.throwIfAborted();
  if (request.status === 0)
    throw new ApiError(`${UNREACHABLE} Or the file has changed since you chose it.`, 0);
  if (request.status !== 200) throw api.refusal(request.status, request.responseText);
  const { report, error } = lastUpdate();
  if (report) return report;
  throw error
    ? new ApiError(error, 400)
    : new ApiError("The import broke off. It can be run again.", 0);
}
