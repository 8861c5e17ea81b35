import { brief, dollars, duration, percent } from "../../base/terminal/format.ts";
import { notBeingCompacted } from "../../core/monitor/passthrough_reasons.ts";
import type { ConversationRow } from "../../core/monitor/private_answers.ts";

/** Such as "cliff 84k/200k · last cliff 12m ago (cold cache) · saved ~$1.20". `now` is epoch seconds. */
export function lineFor(row: ConversationRow, now: number): string {
  if (row.not_compacted) return `cliff · ${notBeingCompacted(row.not_compacted.reason)}`;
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
function savingIn(row: ConversationRow): string {
  const { saving, shadow, tokens_not_sent } = row;
  if (saving === null) {
    return `${brief(tokens_not_sent)} tokens ${shadow ? "would not be" : "not"} sent`;
  }
  if (saving < 0) return `${shadow ? "would be " : ""}~${amountSaved(row)} behind`;
  return `${shadow ? "would save" : "saved"} ~${amountSaved(row)}`;
}

/** The size of a saving or a loss: in dollars, or for a subscriber, who pays none, as a share. */
export function amountSaved({ saving, saving_share, subscription }: ConversationRow): string {
  return subscription && saving_share !== null
    ? percent(Math.abs(saving_share), 1)
    : dollars(Math.abs(saving ?? 0));
}
