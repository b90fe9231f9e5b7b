/** @typedef {{id?: string, message?: any}} Event */

/**
 * The whole events of a stream, without the one that a broken connection cut short.
 * @param {string} body
 * @returns {Event[]}
 */
export function parseEvents(body) {
  const events = body.split("\n\n").slice(0, -1).map((block) => {
    /** @param {string} name */
    const field = (name) =>
      block.split("\n").find((line) => line.startsWith(`${name}:`))?.slice(name.length + 1).trim();
    const data = field("data");
    return { id: field("id"), message: data ? JSON.parse(data) : undefined };
  });
  return events.filter((event) => event.id || event.message);
}
