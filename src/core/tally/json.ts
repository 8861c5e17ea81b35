import { cliffsByReason, type Mode, moneyOf, type Tally } from "./tally.ts";

/** A tally as reports give it in JSON. A cost is null where no request had a known price. */
export function tallyAsJson(tally: Tally, mode: Mode) {
  const other = mode === "live" ? "without_cliff" : "with_cliff";
  const money = moneyOf(tally, mode);
  return {
    requests: tally.requests,
    cliffs: tally.cliffs,
    cliffs_by_reason: cliffsByReason(tally),
    tokens_not_sent: tally.notSent,
    provider_errors: tally.errors,
    passed_through: tally.passedThrough,
    recoveries: tally.recoveries,
    recalls: tally.recalls,
    requests_without_usage: tally.unreported,
    requests_without_price: tally.unpriced,
    requests_at_borrowed_price: tally.borrowed,
    input_tokens: tally.input,
    cache_read_tokens: tally.cacheRead,
    cache_write_tokens: tally.cacheWrite,
    output_tokens: tally.output,
    cost: money && money.spent,
    [`estimated_input_tokens_${other}`]: tally.otherInput,
    [`estimated_cost_${other}`]: money && tally.otherCost,
    estimated_saving: money && money.savingBeforeRereads,
    ...(mode === "live" && {
      rereads: tally.rereads,
      reread_tokens: tally.rereadTokens,
      estimated_reread_cost: money && tally.rereadCost,
      estimated_saving_after_rereads: money && money.saving,
    }),
    unpriced_plain_tokens: Math.round(tally.plainTokens),
    [`estimated_unpriced_plain_tokens_${other}`]: Math.round(tally.otherPlainTokens),
  };
}
