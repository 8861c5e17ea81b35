// Talks to `cliff web`. The secret is in local storage, which unlike a cookie belongs to one port.

/** @param {string} token */
const bearing = (token) => ({ authorization: `Bearer ${token}` });

/** Exchanges a ticket in the address for the secret, and takes it out of the address. */
export async function redeemTicket() {
  const ticket = /^#ticket=(\w+)$/.exec(location.hash)?.[1];
  if (!ticket) return;
  history.replaceState(null, "", "#/conversations");
  const response = await fetch("/ticket", { method: "POST", headers: bearing(ticket) });
  if (!response.ok) return;
  const { secret, proof } = await response.json();
  localStorage.setItem("secret", secret);
  localStorage.setItem("proof", proof);
}

/**
 * A private route's answer. Its status is 0 if `cliff web` did not give one, and 401 if another
 * process did.
 * @param {string} path
 */
export async function ask(path, method = "GET") {
  try {
    const headers = bearing(localStorage.getItem("secret") ?? "");
    const signal = AbortSignal.timeout(30_000);
    const response = await fetch(`/private/${path}`, { method, headers, signal });
    const proof = response.headers.get("cliff-proof");
    if (!proof || proof !== localStorage.getItem("proof")) {
      return { status: 401, ok: false, text: "This page needs a new ticket." };
    }
    return { status: response.status, ok: response.ok, text: await response.text() };
  } catch {
    return { status: 0, ok: false, text: "cliff web is not answering." };
  }
}
