// For an agent that takes no base URL from outside, but can be made to load a script.

/**
 * JavaScript that makes `fetch` send a request for each key's address to the value's instead.
 * A key that ends in `/` stands for every address below it.
 */
export function divertingFetch(diversions: ReadonlyMap<string, string>): string {
  return `const diversions = ${JSON.stringify([...diversions])};
  const direct = globalThis.fetch;
  globalThis.fetch = Object.assign((input, init) => {
    const asked = String(input.url ?? input);
    const [address] = asked.split("?");
    const [from, to] = diversions
      .find(([from]) => from.endsWith("/") ? address.startsWith(from) : address === from) ?? [];
    if (!to) return direct(input, init);
    const url = to + asked.slice(from.length);
    return direct(input.url ? new Request(url, input) : url, init);
  }, direct);`;
}

/** A base URL as `fetch` is given it, ready for a path. */
export function asFetched(base: string): string {
  return new URL(base).href.replace(/\/$/, "");
}
