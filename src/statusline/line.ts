import type { ConversationRow } from "../proxy/views.ts";
import { brief, dollars, duration } from "../terminal/format.ts";

/** Such as "cliff 84k/200k · last cliff 12m ago (cold cache) · saved ~$1.20". `now` is epoch seconds. */
export function lineFor(row: ConversationRow, now: number): string {
  const { tokens, limit, last_cliff: cliff } = row;
  return [
    `cliff${row.shadow ? " (shadow)" : ""} ${brief(tokens)}/${brief(limit)}`,
    cliff
      ? `last cliff ${duration(Math.max(0, now - cliff.t))} ago (${cliff.reason})`
      : "no cliff yet",
    cliff && savingIn(row),
    row.cut_pending ? "cut next" : row.held && "held",
  ].filter(Boolean).join(" · ");
}

/** A cliff is paid for at once and pays back later, so the saving can be below zero. */
function savingIn({ saving, tokens_not_sent }: ConversationRow): string {
  if (saving === null) return `${brief(tokens_not_sent)} tokens not sent`;
  return saving < 0 ? `~${dollars(-saving)} behind` : `saved ~${dollars(saving)}`;
}
