// Talks to `cliff web`. The secret is in local storage, which unlike a cookie belongs to one port.

const KEY = "secret";

/** @param {string} token */
const bearing = (token) => ({ authorization: `Bearer ${token}` });

/** Exchanges a ticket in the address for the secret, and takes it out of the address. */
export async function redeemTicket() {
  const ticket = /^#ticket=(\w+)$/.exec(location.hash)?.[1];
  if (!ticket) return;
  history.replaceState(null, "", "#/conversations");
  const response = await fetch("/ticket", { method: "POST", headers: bearing(ticket) });
  if (response.ok) localStorage.setItem(KEY, await response.text());
}

/**
 * A private route's answer. Its status is 0 if `cliff web` did not give one.
 * @param {string} path
 */
export async function ask(path, method = "GET") {
  try {
    const headers = bearing(localStorage.getItem(KEY) ?? "");
    const signal = AbortSignal.timeout(30_000);
    const response = await fetch(`/private/${path}`, { method, headers, signal });
    return { status: response.status, ok: response.ok, text: await response.text() };
  } catch {
    return { status: 0, ok: false, text: "cliff web is not answering." };
  }
}
