// The one way from a request's outcome to its counts.

import type { Usage } from "../dialects/dialect.ts";
import type { Outcome } from "../engine/conversation.ts";
import { inPlainTokens, priceNote, pricesOf } from "../models/prices.ts";
import { added, CLIFF_COUNTS, type Tally } from "../tally/tally.ts";
import type { SendEvent } from "./events.ts";

/** Providers do not cache less than about this. */
const LEAST_REPEATED_TOKENS = 2048;

type Rereads = NonNullable<Outcome["rereads"]>;

const NO_REREADS: Rereads = { count: 0, tokens: 0, share: 0, carried: 0 };

/** What only a request's last send tells of it. */
export type Step = Pick<SendEvent, "aux" | "calls">;

/** One request as a tally. */
export async function tallyOf(outcome: Outcome, step?: Step): Promise<Tally> {
  const { accepted, reason } = outcome;
  const sizes = reportedSizes(outcome);
  // In shadow mode the agent lost nothing, so no read is a cliff's doing.
  const rereads = outcome.mode === "live" && outcome.rereads || NO_REREADS;
  const counts: Partial<Tally> = {
    requests: 1,
    ...(accepted && step && { steps: Number(!step.aux), calls: step.calls }),
    cliffs: Number(outcome.cliff),
    ...(reason && { [CLIFF_COUNTS[reason]]: 1 }),
    notSent: accepted && sizes ? sizes.asItCame - sizes.sent : 0,
    errors: Number(outcome.error !== undefined),
    passedThrough: Number(outcome.passthrough !== undefined),
    recoveries: outcome.recoveries.length,
    overLimit: Number(isOverLimit(outcome)),
    omittedState: outcome.omittedState,
    rereads: rereads.count,
    rereadTokens: Math.round(rereads.tokens),
  };
  return added(counts, await billOf(outcome, rereads));
}

/** A request's sizes, corrected by what the provider reported of it. */
export function reportedSizes({ sizes, correction = 1 }: Outcome): Outcome["sizes"] {
  return sizes && {
    ...sizes,
    asItCame: Math.round(sizes.asItCame * correction),
    sent: Math.round(sizes.sent * correction),
  };
}

/** Whether cliff knew the request to be over the limit, and could fold no more of it. */
export function isOverLimit({ accepted, sizes, passthrough }: Outcome): boolean {
  if (!accepted || !sizes) return false;
  return sizes.sent > sizes.limit && passthrough?.reason !== "rewrite_refused";
}

async function billOf(outcome: Outcome, rereads: Rereads): Promise<Partial<Tally>> {
  const { usage, accepted, error, repeated = 0 } = outcome;
  if (!usage) return { unreported: 1, unbilled: Number(!accepted && error !== undefined) };
  const other = { ...(outcome.otherUsage ?? usage), speed: usage.speed };
  const price = await pricesOf(outcome.model, new Date(outcome.time));
  const dollars = (it: Usage) => {
    const { input = 0, output = 0 } = price?.(it) ?? {};
    return input + output;
  };
  const withoutRereads = (measure: (it: Usage) => number) =>
    measure(lessRereads(other, rereads)) * (1 - rereads.share);
  return {
    ...usage,
    cost: dollars(usage),
    otherCost: dollars(other),
    otherInput: Math.round(other.input),
    rereadCost: dollars(other) - withoutRereads(dollars),
    borrowed: Number(await priceNote(outcome.model) !== undefined),
    ...(!price && {
      unpriced: 1,
      plainTokens: inPlainTokens(usage),
      otherPlainTokens: withoutRereads(inPlainTokens),
    }),
    ...(repeated >= LEAST_REPEATED_TOKENS &&
      { steady: 1, repeated, repeatedRead: usage.cacheRead }),
  };
}

/**
 * The uncut request's usage, had nothing been read twice. Earlier re-reads are in the part that was
 * read from the cache, as far as there is one, and this request's are in the part that was not.
 */
function lessRereads(uncut: Usage, { tokens, carried }: Rereads): Usage {
  const unread = uncut.input - uncut.cacheRead;
  const fromRead = Math.min(uncut.cacheRead, carried);
  const fromUnread = Math.min(unread, tokens + carried - fromRead);
  const left = unread > 0 ? 1 - fromUnread / unread : 1;
  return {
    ...uncut,
    input: uncut.input - fromRead - fromUnread,
    cacheRead: uncut.cacheRead - fromRead,
    cacheWrite: uncut.cacheWrite * left,
    cacheWriteLong: uncut.cacheWriteLong * left,
  };
}
