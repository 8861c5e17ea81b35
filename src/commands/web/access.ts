// Who may read the page. A ticket is exchanged once for the secret, which the browser sends as a
// header: a cookie would also go to every other port on this machine.

import { newSecret } from "../../base/system/secret.ts";
import { sha256 } from "../../base/wire/bytes.ts";
import { holdsSecret } from "../../core/proxy/guard.ts";

const TICKET_MS = 10 * 60_000;

export class Access {
  /** Sent with each private answer, so that an open page trusts nobody who takes over the port. */
  readonly proof = newSecret();
  #secret = newSecret();
  /** By hash, so that the time of a look-up says nothing about a ticket. */
  #tickets = new Map<string, { expires: number; onUse?: () => void }>();

  newTicket(onUse?: () => void, now = Date.now()): string {
    const ticket = newSecret().slice(0, 32);
    this.#tickets.set(sha256(ticket), { expires: now + TICKET_MS, onUse });
    return ticket;
  }

  /** The secret, for a ticket that is neither used nor too old. */
  redeem(ticket: string, now = Date.now()): string | undefined {
    const found = this.#tickets.get(sha256(ticket));
    this.#tickets.delete(sha256(ticket));
    found?.onUse?.();
    return found && now < found.expires ? this.#secret : undefined;
  }

  admits(request: Request): boolean {
    return holdsSecret(request, this.#secret);
  }
}

/** Whether a request names this machine, as one by DNS rebinding does not, and is from no other page. */
export function isFromOwnPage({ headers }: Request): boolean {
  // Any port, since a tunnel may give the page another.
  const host = headers.get("host") ?? "";
  const origin = headers.get("origin");
  return /^(?:127\.0\.0\.1|localhost)(?::\d+)?$/.test(host) &&
    (origin === null || origin === `http://${host}`);
}
