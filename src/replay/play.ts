import { History } from "../compaction/history.ts";
import type { Budget } from "../compaction/limit.ts";
import type { Usage } from "../dialects/dialect.ts";
import type { Cost } from "../models/prices.ts";
import { Audit } from "./audit.ts";
import { type Policy, WHOLE } from "./policies.ts";
import { PromptCache } from "./prompt_cache.ts";
import type { Script } from "./script.ts";
import { emptyTotals, type Totals } from "./totals.ts";

/** What is known of a model: how large a request may be, and what it costs. */
export interface Terms {
  budget: Budget;
  price: ((usage: Usage) => Cost) | undefined;
  isAnthropics: boolean;
}

/** One conversation under one policy. */
export interface Run extends Totals {
  /** Real tokens in each request. */
  sizes: number[];
  /** Each cliff: its request's index, where its tail starts among all messages, and its summary. */
  cuts: { request: number; cut: number; summary?: string }[];
}

/** Plays a script request by request. `termsFor` is asked about each request's model. */
export function play(script: Script, policy: Policy, termsFor: (model: string) => Terms): Run {
  const { cues, fixedTokens, settings } = script;
  const run: Run = { ...emptyTotals(), sizes: [], cuts: [] };
  const longLived = cues.some(({ usage }) => usage?.cacheWriteLong);
  const cache = new PromptCache(termsFor(cues.at(-1)?.model ?? "").isAnthropics, longLived);
  const shapes = [WHOLE];
  let history = new History(fixedTokens);
  let audit = new Audit(history, WHOLE);

  for (const [request, cue] of cues.entries()) {
    const isRewind = cue.keep < history.head.length + history.length;
    if (isRewind) {
      history = history.opening(cue.keep, fixedTokens);
      // As in the proxy, the deepest cut that the shorter history still holds.
      while ((shapes.at(-1)?.madeAt ?? 0) > history.length) shapes.pop();
    }
    const seen = history.length;
    const known = history.totalTokens;
    for (const entry of cue.added) history.append(entry);

    const terms = termsFor(cue.model);
    const budget = { ...terms.budget, scale: cue.scale };
    const before = shapes.at(-1) ?? WHOLE;
    const change = policy({ history, seen, shape: before, budget, settings });
    const shape = change ? { ...change, madeAt: history.length } : before;
    const wasCut = audit.shape !== before;
    if (change) shapes.push(shape);
    if (change || isRewind) audit = new Audit(history, shape);

    const real = (estimate: number) => Math.round(estimate * cue.scale);
    const tokens = real(history.totalTokens - shape.removed);
    const extendsARequest = !change && !wasCut;
    const lastSize = run.sizes.at(-1) ?? 0;
    const shared = !change && !isRewind ? lastSize : Math.min(
      lastSize,
      real(wasCut ? history.headTokens : change?.unchanged ?? known - shape.removed),
    );
    const prompt = { ...cue, tokens, shared, extendsARequest, fixed: real(fixedTokens) };
    const usage = cache.bill(prompt, cue.outputTokens);

    run.sizes.push(tokens);
    if (change) {
      if (run.cuts.at(-1)?.request === request - 1) run.backToBack++;
      run.cuts.push({
        request,
        cut: history.head.length + shape.tailStart,
        summary: shape.summary,
      });
    }
    tally(run, usage, terms.price?.(usage), audit);
  }
  return { ...run, cliffs: run.cuts.length };
}

function tally(run: Totals, usage: Usage, cost: Cost | undefined, audit: Audit): void {
  run.requests++;
  run.peak = Math.max(run.peak, usage.input);
  run.input += usage.input;
  run.cacheRead += usage.cacheRead;
  run.inputCost += cost?.input ?? 0;
  run.outputCost += cost?.output ?? 0;
  if (!cost) run.unpriced++;
  if (audit.keepsNewest) run.withNewest++;
  if (audit.keepsAll) run.withAll++;
  if (audit.isInvalid) run.invalid++;
}
