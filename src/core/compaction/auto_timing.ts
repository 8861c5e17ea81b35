// `--timing auto`: cut when the cache is cold anyway, or when the cut has paid for itself. Either
// way the agent may have to read things again, so the saving must be large and the moment right.

import type { Cut, Reason } from "./cut.ts";
import { countBelow, type History } from "./history.ts";
import type { Rule } from "./rule.ts";
import { bySize, type Timing } from "./timing.ts";
import { hasUnusedReading } from "./unused_reading.ts";

/** What the cache and the prices are like at this request. */
export interface Economy {
  isCold: boolean;
  /** What a repeated token costs, and a token that is written afresh, against plain input. */
  readPrice: number;
  writePrice: number;
  /** The request has been sent before, so it has paid for nothing new. */
  isRetry: boolean;
}

/** Real tokens of room that a cut spends on its summary and tail, however high the limit. */
export const DEEP_CUT_ROOM = 24_000;
/** Real tokens that an early cut must save, to be worth the re-reads. */
const LEAST_SAVING = 30_000;
/** How many times over the reads must have paid for a cliff's write, by the moment. */
const PAYBACK = { userHasSpoken: 2.5, atWork: 6, amidEdits: 12 };
/** An edit this few steps ago is part of a run. */
const RUN_OF_EDITS_STEPS = 3;

/** Cuts early at the present request if that pays, and otherwise by size. */
export function auto(economy: Economy): Timing {
  return (rule, cut, end) => {
    const isPresent = end === rule.history.length && cut?.end !== end;
    const reason = isPresent && rule.fits(cut, end) ? reasonToCut(rule, cut, economy) : undefined;
    if (!reason) return bySize(rule, cut, end);
    if (hasUnusedReading(rule.history, cut?.tailStart ?? 0, rule.budget.scale)) return undefined;
    const next = rule.choose(cut, end);
    const saving = next ? (rule.size(cut, end) - rule.size(next, end)) * rule.budget.scale : 0;
    return next && saving >= LEAST_SAVING ? { cut: next, reason } : undefined;
  };
}

function reasonToCut(rule: Rule, cut: Cut | undefined, economy: Economy): Reason | undefined {
  const { history, settings, budget: { scale } } = rule;
  const base = rule.base(cut);
  const mostSaving = (rule.size(cut, history.length) - base) * scale;
  if (mostSaving < LEAST_SAVING) return undefined;
  if (economy.isCold) return "cold cache";
  if (economy.isRetry) return undefined;

  // The system prompt and the tools stay in the cache. All else that a cut keeps is written again.
  const rewritten = base - history.fixedTokens +
    (settings.workingSet + DEEP_CUT_ROOM / 2) / scale;
  const cost = rewritten * economy.writePrice;
  const paid = repeatedSince(history, cut?.end ?? 0) * economy.readPrice;
  return paid >= cost * PAYBACK[momentIn(history)] ? "paid" : undefined;
}

/** The estimated tokens after position `start` that the requests since then have repeated. */
function repeatedSince(history: History, start: number): number {
  const { replyStarts } = history;
  return replyStarts.slice(countBelow(replyStarts, start))
    .reduce((sum, end) => sum + history.tokens(start, end), 0);
}

function momentIn(
  { replyStarts, instructions, fileUses }: History,
): keyof typeof PAYBACK {
  const lastReply = replyStarts.at(-1) ?? 0;
  if ((instructions.at(-1)?.at ?? -1) > lastReply) return "userHasSpoken";
  const lately = fileUses.slice(countBelow(fileUses, replyStarts.at(-RUN_OF_EDITS_STEPS) ?? 0));
  return lately.some(({ use }) => /^(?:edited|wrote|changed)$/.test(use.action.is))
    ? "amidEdits"
    : "atWork";
}
