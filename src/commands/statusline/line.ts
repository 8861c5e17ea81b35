import { brief, duration } from "../../base/terminal/format.ts";
import { notBeingCompacted } from "../../core/monitor/passthrough_reasons.ts";
import type { ConversationRow } from "../../core/monitor/private_answers.ts";
import { figuresOfRow } from "../../core/monitor/row_figures.ts";
import { reasonInWords, UNKNOWN } from "../../core/tally/figures.ts";

/** Such as "cliff 84k/200k · last cliff 12m ago (on request) · saved ~$1.20". `now` is epoch seconds. */
export function lineFor(row: ConversationRow, now: number): string {
  if (row.not_compacted) return `cliff · ${notBeingCompacted(row.not_compacted.reason)}`;
  const { tokens, limit, last_cliff: cliff } = row;
  const last = row.shadow ? "last would-be cliff" : "last cliff";
  return [
    `cliff${row.shadow ? " (shadow)" : ""} ${brief(tokens)}/${brief(limit)}`,
    cliff
      ? `${last} ${duration(Math.max(0, now - cliff.t))} ago (${reasonInWords(cliff.reason)})`
      : "no cliff yet",
    cliff && savingIn(row),
    row.last_error?.message,
    row.cut_pending ? "cliff next" : row.held && "held",
  ].filter(Boolean).join(" · ");
}

function savingIn(row: ConversationRow): string {
  const { saving, notSent } = figuresOfRow(row);
  if (saving.value === UNKNOWN) return notSent.phrase;
  // A cliff is paid for at once and pays back later, so a loss is seldom the last word.
  return (row.saving ?? 0) < 0 ? `${saving.phrase} so far` : saving.phrase;
}
