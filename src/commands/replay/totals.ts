/** Figures that add up over requests and conversations. Tokens are real, and costs in dollars. */
export type Totals = ReturnType<typeof emptyTotals>;

export function emptyTotals() {
  return {
    requests: 0,
    peak: 0,
    input: 0,
    /** In tokens of plain input at the usual discounts. */
    plainInput: 0,
    cacheRead: 0,
    inputCost: 0,
    outputCost: 0,
    /** Requests to a model with no known price, which the costs leave out. */
    unpriced: 0,
    cliffs: 0,
    /** Cliffs in the request after another. */
    backToBack: 0,
    /** Requests that held the newest instruction, and all of them. */
    withNewest: 0,
    withAll: 0,
    /** Requests that held all standing state, and all that its budget covers. */
    withState: 0,
    withBudgetedState: 0,
    /** Requests made after a subagent had reported, and those of them that held the newest report. */
    afterReport: 0,
    withReport: 0,
    /** Requests made after a reply had ended a turn, and those that held the last five whole. */
    afterReply: 0,
    withReplies: 0,
    /** Files in summaries that a later read could check, and those that it contradicted. */
    checkedViews: 0,
    staleViews: 0,
    invalid: 0,
    ...emptyRereads(),
  };
}

/** Figures from the second play, in which the agent fetches again what it lacks. */
export type Rereads = ReturnType<typeof emptyRereads>;

export function emptyRereads() {
  return {
    /** Edits to text that the conversation had shown, and those for which it was no longer sent. */
    edits: 0,
    blindEdits: 0,
    extraSteps: 0,
    /** What the extra steps added to the history. */
    rereadTokens: 0,
    inputWithRereads: 0,
    plainInputWithRereads: 0,
    inputCostWithRereads: 0,
    outputCostWithRereads: 0,
  };
}

/** Everything is summed, except the peak. */
export function sum(parts: readonly Totals[]): Totals {
  const total = emptyTotals();
  for (const key of Object.keys(total) as (keyof Totals)[]) {
    for (const part of parts) {
      total[key] = key === "peak" ? Math.max(total.peak, part.peak) : total[key] + part[key];
    }
  }
  return total;
}

/** Input, output and re-reads, in dollars. */
export function wholeBill(run: Rereads): number {
  return run.inputCostWithRereads + run.outputCostWithRereads;
}

/** A smaller share of the cost is within what the model of re-reads can get wrong. */
export const REAL_DIFFERENCE = 0.03;

/** Whether the bill covers most of the requests. */
export function isPriced(run: Totals): boolean {
  return wholeBill(run) > 0 && run.unpriced < run.requests / 2;
}

/** A run's whole bill as a share of that without cliff. With no price, its input's instead. */
export function costShare(before: Totals, run: Totals): number {
  if (isPriced(before)) return wholeBill(run) / wholeBill(before);
  return before.plainInput > 0 ? run.plainInputWithRereads / before.plainInput : 1;
}

/** A conversation is long if, uncut, a request of it would have been larger than this. */
export const LONG_TOKENS = 100_000;

export function isLong(uncut: Pick<Totals, "peak">): boolean {
  return uncut.peak > LONG_TOKENS;
}
