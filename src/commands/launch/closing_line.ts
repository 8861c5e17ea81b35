// What `cliff run` says when its command has ended.

import { counted, dollars, percent, whole } from "../../base/terminal/format.ts";
import { notBeingCompacted } from "../../core/monitor/passthrough_reasons.ts";
import type { Proxy } from "../../core/proxy/proxy.ts";

/** Such as "41 requests, 2 cliffs, 3 re-reads, saved ~$1.20", with anything that went wrong. */
export function closingLine(proxy: Proxy, program: string, log: string): string {
  if (proxy.monitor.requests === 0) {
    return `warning: no request came through the proxy, so ${program} made none or went around it`;
  }
  const { monitor, settings, accounts, database, recall } = proxy;
  const uncompacted = Object.values(monitor.passthrough).reduce((sum, count) => sum + count, 0);
  const totals = [
    counted(monitor.requests, "request"),
    counted(monitor.cliffs, "cliff"),
    // In shadow mode the agent lost nothing, so there is no telling what it would have read again.
    !settings.shadow && counted(accounts.total.rereads, "re-read"),
    savingIn(proxy),
  ].filter(Boolean).join(", ");
  const notes = [
    settings.shadow && "shadow mode, so every request was sent as it came",
    uncompacted > 0 && `${uncompacted} passed through uncompacted`,
    ...notCompactedIn(proxy),
    monitor.overLimit > 0 && `${monitor.overLimit} over the limit`,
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

function savingIn({ monitor, accounts, mode, hasSubscriber }: Proxy): string {
  const { requests, unreported, unpriced } = accounts.total;
  const { saving, withoutCliff } = accounts.balance(mode);
  if (monitor.cliffs === 0 && monitor.tokensNotSent === 0 && saving === 0) return "nothing saved";
  if (requests === unreported) return "saving unknown: the provider reported no usage";
  if (requests === unreported + unpriced) return "saving unknown: the model has no price";

  const verb = saving < 0 ? "lost" : "saved";
  const amount = hasSubscriber && withoutCliff > 0
    ? `${percent(Math.abs(saving), withoutCliff)} of the cost at list prices`
    : dollars(Math.abs(saving));
  const result = mode === "live"
    ? `${verb} ~${amount}`
    : `would have ${verb} ~${amount} before re-reads`;
  if (unpriced === 0) return result;
  return `${result}, leaving out ${counted(unpriced, "request")} with no price`;
}
