import type { Run } from "./play.ts";
import type { Replayed } from "./replay.ts";
import { isLong, wholeBill } from "./totals.ts";

/** One conversation, played in full, for `--json`. A cost is null where the model has no known price. */
export function asJson(it: Replayed): object {
  const { before, after, floor, recorded } = it;
  return {
    file: it.file,
    part: it.part,
    format: it.format,
    model: it.model,
    threshold: it.threshold,
    timing: it.timing,
    long: isLong(before),
    steps: it.steps,
    cliffs: after.cliffs,
    peak_before: before.peak,
    peak_after: after.peak,
    invalid_requests: after.invalid,
    warnings: it.skippedLines,
    doubts: it.doubts,
    estimated_tokens_by_kind: Object.fromEntries(
      Object.entries(it.shares).map(([kind, n]) => [kind, Math.round(n)]),
    ),
    requests_with_usage: recorded.requests,
    recorded_over_estimate: recorded.requests > 0 ? recorded.tokens / recorded.estimate : null,
    before: figures(before),
    after: figures(after),
    default: it.byDefault && figures(it.byDefault),
    least_input_cost: floor?.unpriced === 0 ? floor.inputCost : null,
    price_notes: it.priceNotes,
    cuts: after.cuts.map(({ request, cut, reason }) => ({ request, cut, reason })),
    thresholds: [...it.sweep].map(([threshold, run]) => ({ threshold, ...figures(run) })),
    compared: [...it.compared].map(([policy, run]) => ({ policy, ...figures(run) })),
  };
}

function figures(run: Run) {
  const priced = (dollars: number) => run.unpriced > 0 ? null : dollars;
  return {
    requests: run.requests,
    peak: run.peak,
    input_tokens: run.input,
    cache_read_tokens: run.cacheRead,
    input_cost: priced(run.inputCost),
    cost: priced(run.inputCost + run.outputCost),
    cliffs: run.cliffs,
    cliffs_back_to_back: run.backToBack,
    with_newest_instruction: run.withNewest,
    with_all_instructions: run.withAll,
    with_all_standing_state: run.withState,
    with_standing_state_within_budget: run.withBudgetedState,
    requests_after_a_report: run.afterReport,
    with_newest_report: run.withReport,
    requests_after_a_reply: run.afterReply,
    with_last_replies: run.withReplies,
    checked_views: run.checkedViews,
    stale_views: run.staleViews,
    invalid_requests: run.invalid,
    edits: run.edits,
    blind_edits: run.blindEdits,
    extra_steps: run.extraSteps,
    reread_tokens: Math.round(run.rereadTokens),
    input_tokens_with_rereads: run.inputWithRereads,
    input_cost_with_rereads: priced(run.inputCostWithRereads),
    cost_with_rereads: priced(wholeBill(run)),
  };
}
