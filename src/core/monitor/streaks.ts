// Notices a conversation whose requests keep passing through, and when that ends.

import type { KnownAgents } from "../conventions/known_agents.ts";
import type { Outcome } from "../engine/conversation.ts";
import type { Reading } from "../engine/reading.ts";
import { callerOf, idOf, isSameCaller } from "./caller.ts";
import type { Conversations, Listed } from "./conversations.ts";
import type { Description } from "./describe.ts";
import type { NotCompacted, SendEvent } from "./events.ts";
import type { Monitor } from "./monitor.ts";
import { nameInHeaders } from "./naming.ts";

/** Keeps each listed conversation's `streak`, and tells the monitor of it. */
export class Streaks {
  constructor(
    private readonly conversations: Conversations,
    private readonly monitor: Monitor,
    private readonly knownAgents: KnownAgents,
  ) {}

  /**
   * Gives a request that is about to pass through the id of its conversation. The usual id comes
   * from the head, which is missing from an unread body and from a history that the server holds.
   */
  attribute(request: Description, headers: Headers, reading?: Reading): Description {
    const hasHead = reading !== undefined && !reading.heldByServer;
    if (hasHead && (request.aux || this.conversations.get(request.sid))) return request;
    const caller = callerOf(headers, request.model);
    const candidates = this.conversations.all()
      .filter((it) => it.row.role !== "side call" && isSameCaller(it.caller, caller));
    const known = candidates.find(({ streak }) => streak) ?? candidates[0];
    const sid = known?.row.id ?? idOf(caller);
    const { agents } = reading ?? this.knownAgents.identify({ headers });
    this.conversations.arrivingUnread(sid, nameInHeaders(headers, agents), caller);
    // One turn without tools looks like a side call, but here it is the end of a longer history.
    return { ...request, sid, aux: false };
  }

  /** Takes in a request that has ended. `last` is its last send. */
  ended(last: SendEvent, { mode, accepted, passthrough, time }: Outcome): void {
    const listed = this.conversations.get(last.sid);
    if (!listed || mode === "shadow" || this.conversations.isSideCall(last)) return;
    if (this.conversations.rowOf(listed).held) return this.#end(listed);
    if (passthrough) {
      listed.row.last_active = time / 1000;
      return this.#lengthen(listed, passthrough.reason);
    }
    // A request that failed does not show that compaction works again.
    if (!accepted) return;
    for (const other of this.conversations.all()) {
      if (other.streak && goesOnAs(other, listed)) this.#end(other);
    }
  }

  /** The conversations that are not being compacted, of those active since then, in epoch seconds. */
  reported(since = 0): NotCompacted[] {
    return this.conversations.all().filter(({ streak, row }) => streak && row.last_active >= since)
      .flatMap((listed) => {
        const { id, agent, not_compacted } = this.conversations.rowOf(listed);
        return not_compacted ? [{ id, agent, ...not_compacted }] : [];
      });
  }

  #lengthen(listed: Listed, reason: string): void {
    listed.streak = { reason, requests: (listed.streak?.requests ?? 0) + 1 };
    const { id, not_compacted } = this.conversations.rowOf(listed);
    if (not_compacted) this.monitor.notCompacting(id, reason);
  }

  #end(listed: Listed): void {
    if (listed.streak) this.monitor.compactingAgain(listed.row.id);
    listed.streak = undefined;
  }
}

/** A conversation gets another id when its head changes, or is seen for the first time. */
function goesOnAs(earlier: Listed, later: Listed): boolean {
  if (earlier === later) return true;
  const isKnownByCaller = earlier.caller.session !== "" || earlier.row.id === idOf(earlier.caller);
  return isKnownByCaller && isSameCaller(earlier.caller, later.caller);
}
