// The service's public APIs, called as any client calls them.
import { PRICED, unwrap } from "../shared/tool.js";

/** The page is one file at BASE/console, so this holds behind any prefix. */
export const BASE = location.origin + location.pathname.replace(/\/console\/?$/, "");
/** It needs no session, and closing a request cancels its call. */
const REVISION = "2026-07-28";
const STORED_KEY = `geomcp key for ${BASE}`;

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 if there was no answer. */
  constructor(message, status, retryAfter = 0) {
    super(message);
    this.status = status;
    this.retryAfter = retryAfter;
    /** Whether the same request may work later. */
    this.mayPass = status === 0 || status === 429 || status >= 500;
  }
}

export const UNREACHABLE = "The service cannot be reached.";

/** The key lasts as long as the tab, and is never put in a cookie or an address. */
export const storedKey = {
  get: () => sessionStorage.getItem(STORED_KEY),
  set: (/** @type {string} */ key) => sessionStorage.setItem(STORED_KEY, key),
  clear: () => sessionStorage.removeItem(STORED_KEY),
};

export class Api {
  /** @type {(reason: string) => void} */
  onSignedOut = () => {};

  /** @param {string} key */
  constructor(key) {
    this.key = key;
  }

  /** @param {number} status @param {string} body */
  refusal(status, body, retryAfter = 0) {
    if (status === 402) return new ApiError(PRICED, status);
    let message = `The service answered with status ${status}.`;
    try {
      const { error } = JSON.parse(body);
      message = error.message ?? error;
    } catch {
      // A proxy's own error page.
    }
    if (status === 401) this.onSignedOut(message);
    return new ApiError(message, status, retryAfter);
  }

  /** @param {string} path @param {RequestInit} [request] */
  async fetch(path, request) {
    const headers = {
      authorization: `Bearer ${this.key}`,
      accept: "application/json",
      ...request?.headers,
    };
    const response = await fetch(`${BASE}/${path}`, { ...request, headers }).catch((error) => {
      throw request?.signal?.aborted ? error : new ApiError(UNREACHABLE, 0);
    });
    if (response.ok) return response;
    const retryAfter = Number(response.headers.get("retry-after"));
    throw this.refusal(response.status, await response.text(), retryAfter);
  }

  /**
   * @param {string} path
   * @param {string} [method]
   * @param {object} [body]
   * @returns {Promise<any>}
   */
  async manage(path, method, body) {
    const headers = { "content-type": "application/json" };
    return (
      await this.fetch(`manage/${path}`, { method, headers, body: JSON.stringify(body) })
    ).json();
  }

  /** @type {Call} */
  call = async (name, args, signal) => {
    const headers = {
      "content-type": "application/json",
      "mcp-protocol-version": REVISION,
      "mcp-method": "tools/call",
      "mcp-name": name,
    };
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": REVISION,
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const params = { name, arguments: args, _meta };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
    const response = await this.fetch("mcp", { method: "POST", headers, body, signal });
    const { result, error } = await response.json();
    if (error) throw new ApiError(error.message, error.data?.retryable ? 503 : 400);
    return unwrap(result);
  };
}

/**
 * Leaves out what is empty.
 * @type {(values: Record<string, string | null | undefined>) => string}
 */
export const queryOf = (values) =>
  String(
    new URLSearchParams(
      Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    ),
  );
