export const PRICED = "This tool has a price, which this page cannot pay.";

/**
 * A tool's JSON, or its error thrown. Revisions before 2025-06-18 carry it only as text.
 * @param {ToolResult} result
 * @returns {any}
 */
export function unwrap(result) {
  const text = result.content?.[0]?.text ?? "The tool gave no answer.";
  // Only a demand for payment is an error with structured content.
  if (result.isError) throw new Error(result.structuredContent ? PRICED : text);
  return result.structuredContent ?? JSON.parse(text);
}

/** Runs one piece of work at a time: starting the next aborts the one before. */
export class Turns {
  #current = new AbortController();

  /** @param {AbortSignal} end */
  constructor(end) {
    this.end = end;
  }

  next() {
    this.#current.abort();
    this.#current = new AbortController();
    return AbortSignal.any([this.end, this.#current.signal]);
  }
}
