// What `cliff run` says when its command has ended.

import { counted, whole } from "../../base/terminal/format.ts";
import { notBeingCompacted } from "../../core/monitor/passthrough_reasons.ts";
import type { Proxy } from "../../core/proxy/proxy.ts";
import { caveatsOf, type Figures, figuresOf, troubleIn } from "../../core/tally/figures.ts";
import { moneyOf } from "../../core/tally/tally.ts";

/** Such as "41 requests, 2 cliffs, 3 re-reads, saved ~$1.20", with anything that went wrong. */
export function closingLine(proxy: Proxy, program: string, log: string): string {
  const { monitor, settings, accounts: { total }, database, recall, mode } = proxy;
  if (total.requests === 0) {
    return `warning: no request came through the proxy, so ${program} made none or went around it`;
  }
  const figures = figuresOf(total, mode, { subscription: proxy.hasSubscriber });
  const totals = [
    figures.requests.phrase,
    figures.cliffs.phrase,
    mode === "live" && figures.rereads.phrase,
    savingIn(proxy, figures),
  ].filter(Boolean).join(", ");
  const notes = [
    settings.shadow && "shadow mode, so every request was sent as it came",
    ...troubleIn(total),
    ...notCompactedIn(proxy),
    total.overLimit > 0 && `${total.overLimit} over the limit`,
    monitor.raisedLimit && `limit raised to ${whole(monitor.raisedLimit)}`,
    recall && !recall.wasReached && `${program} did not take the recall tool`,
    database.problem && "store unusable",
  ].filter(Boolean);
  return notes.length > 0 ? `${totals} (${notes.join("; ")}; see ${log})` : totals;
}

/** One note for each reason why a conversation was still not being compacted at the end. */
function notCompactedIn({ streaks }: Proxy): string[] {
  return [...Map.groupBy(streaks.reported(), ({ reason }) => reason)].map(([reason, { length }]) =>
    `${counted(length, "conversation")} ${length === 1 ? "is" : "are"} ${notBeingCompacted(reason)}`
  );
}

function savingIn({ accounts: { total }, mode }: Proxy, { saving, spent }: Figures): string {
  const money = moneyOf(total, mode);
  if (total.cliffs === 0 && total.notSent === 0 && !money?.saving) return "nothing saved";
  const isBorrowed = total.borrowed > 0 && !saving.inFull.includes(spent.note);
  return [saving.inFull, ...isBorrowed ? [spent.note] : [], ...caveatsOf(total)].join(", ");
}
