// The one sum of what happened to requests: for a conversation, a proxy, a day or a model.

import type { Reason } from "../compaction/cut.ts";

/** In "shadow" mode every request goes as it came, and cliffs are only what would have been. */
export type Mode = (typeof MODES)[number];
export const MODES = ["live", "shadow"] as const;

/** Sums over requests. Tokens are as the provider reported them, and costs in dollars. */
export type Tally = ReturnType<typeof emptyTally>;

function emptyTally() {
  return {
    requests: 0,
    /** Model replies, leaving out side calls and refusals, and their tool calls. */
    steps: 0,
    calls: 0,
    cliffs: 0,
    /** Cliffs by reason. Rows from before reasons were kept have none, so these can sum to less. */
    sizeCliffs: 0,
    coldCliffs: 0,
    paidCliffs: 0,
    overflowCliffs: 0,
    askedCliffs: 0,
    /** Estimated: tokens of the agent's requests that cuts kept from the provider. */
    notSent: 0,
    /** Requests that the provider refused, broke off, or could not be reached for. */
    errors: 0,
    /** Requests that went uncompacted because cliff could not rewrite them. */
    passedThrough: 0,
    /** Refusals that a remedy overcame. */
    recoveries: 0,
    /** Requests that were over the limit with nothing left to fold. */
    overLimit: 0,
    /** Pieces of standing state that a cliff had no room for. */
    omittedState: 0,
    /** Requests with no reported usage. */
    unreported: 0,
    /** Those of them that the provider refused or never had, and so did not bill. */
    unbilled: 0,
    /** Requests with usage, but to a model with no known price. */
    unpriced: 0,
    /** Requests that were priced as another model of their family. */
    borrowed: 0,
    input: 0,
    cacheRead: 0,
    cacheWrite: 0,
    output: 0,
    cost: 0,
    /** Estimated: without cliff, or for shadow mode with it. */
    otherCost: 0,
    otherInput: 0,
    /** Reads of something that a cliff had dropped, and their tokens. */
    rereads: 0,
    rereadTokens: 0,
    /** Estimated: the part of `otherCost` that is there only because of re-reads. */
    rereadCost: 0,
    /** Calls of the recall tool. */
    recalls: 0,
    /** The unpriced requests' prompts at the usual cache prices, in tokens of plain input. */
    plainTokens: 0,
    /** Its estimated counterpart, as for `otherCost` but with re-reads already taken off. */
    otherPlainTokens: 0,
    /** Requests between cliffs: how many, the tokens that they repeated, and those read from cache. */
    steady: 0,
    repeated: 0,
    repeatedRead: 0,
  };
}

const FIELDS = Object.keys(emptyTally()) as (keyof Tally)[];

/** The field of a tally that counts the cliffs with each reason. */
export const CLIFF_COUNTS = {
  "size": "sizeCliffs",
  "cold cache": "coldCliffs",
  "paid": "paidCliffs",
  "overflow": "overflowCliffs",
  "asked": "askedCliffs",
} as const satisfies Record<Reason, keyof Tally>;

/** The sum of some tallies. What an earlier release did not count is taken as none. */
export function added(...tallies: (Partial<Tally> | undefined)[]): Tally {
  const total = emptyTally();
  for (const tally of tallies) {
    for (const field of FIELDS) total[field] += tally?.[field] ?? 0;
  }
  return total;
}

/** The reasons that have any cliffs, by their names in JSON. */
export function cliffsByReason(tally: Tally): Partial<Record<Reason, number>> {
  const counts = Object.entries(CLIFF_COUNTS).map(([reason, field]) => [reason, tally[field]]);
  return Object.fromEntries(counts.filter(([, count]) => count !== 0));
}

/** How many requests had both a reported usage and a price. */
export function pricedRequests({ requests, unreported, unpriced }: Tally): number {
  return requests - unreported - unpriced;
}

/** US dollars, of the requests that have a cost. */
export interface Money {
  /** What the provider billed: `withCliff`, or in shadow mode `withoutCliff`. */
  spent: number;
  withCliff: number;
  withoutCliff: number;
  /** Net of cache writes and re-reads, so it can be a loss. */
  saving: number;
  savingBeforeRereads: number;
}

/** Null if no request was priced: unknown is not zero. */
export function moneyOf(tally: Tally, mode: Mode): Money | null {
  const { cost, otherCost, rereadCost } = tally;
  if (pricedRequests(tally) <= 0) return null;
  const [withCliff, withoutCliff] = mode === "live"
    ? [cost, otherCost - rereadCost]
    : [otherCost, cost];
  const saving = withoutCliff - withCliff;
  return { spent: cost, withCliff, withoutCliff, saving, savingBeforeRereads: saving + rereadCost };
}
