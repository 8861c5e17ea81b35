import { History } from "../compaction/history.ts";
import type { Budget } from "../compaction/limit.ts";
import { type Restoration, restorations } from "../compaction/pointers.ts";
import type { Usage } from "../dialects/dialect.ts";
import type { Cost } from "../models/prices.ts";
import { textsOf } from "../transcripts/marks.ts";
import { type Allowances, Audit, type Sent, type Verdict } from "./audit.ts";
import { type Policy, restoredTokens, type Shape, WHOLE } from "./policies.ts";
import { PromptCache } from "./prompt_cache.ts";
import type { Script, ScriptEntry } from "./script.ts";
import { emptyTotals, type Totals } from "./totals.ts";
import { Validity } from "./validity.ts";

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
export function play(
  script: Script,
  policy: Policy,
  termsFor: (model: string) => Terms,
  allowances: Allowances,
): Run {
  const { cues, fixedTokens, settings } = script;
  const run: Run = { ...emptyTotals(), sizes: [], cuts: [] };
  const longLived = cues.some(({ usage }) => usage?.cacheWriteLong);
  const cache = new PromptCache(termsFor(cues.at(-1)?.model ?? "").isAnthropics, longLived);
  const shapes = [WHOLE];
  let history = new History(fixedTokens);
  let validity = new Validity(history, WHOLE);
  let audit = new Audit(allowances);

  for (const [request, cue] of cues.entries()) {
    const isRewind = cue.keep < history.head.length + history.length;
    if (isRewind) {
      history = history.opening(cue.keep, fixedTokens);
      // As in the proxy, the deepest cut that the shorter history still holds.
      while ((shapes.at(-1)?.madeAt ?? 0) > history.length) shapes.pop();
      audit = new Audit(allowances);
      for (const { told } of entriesOf(history)) audit.add(told);
    }
    const seen = history.length;
    const known = history.totalTokens;
    for (const entry of cue.added) {
      history.append(entry);
      audit.add(entry.told);
    }

    const terms = termsFor(cue.model);
    const budget = { ...terms.budget, scale: cue.scale };
    const before = shapes.at(-1) ?? WHOLE;
    const change = policy({ history, seen, shape: before, budget, settings });
    const shape = change ? { ...change, madeAt: history.length } : before;
    const wasCut = validity.shape !== before;
    if (change) shapes.push(shape);
    if (change || isRewind) validity = new Validity(history, shape);
    const restored = shape.cut ? restorations(history, shape.cut, history.length) : [];
    if (change || isRewind || restored.some(({ at }) => at >= seen)) {
      audit.cut(sentUnder(shape, history, restored));
    }

    const real = (estimate: number) => Math.round(estimate * cue.scale);
    const tokens = real(history.totalTokens - shape.removed + restoredTokens(restored));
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
        summary: shape.summary &&
          [
            shape.summary,
            ...(shape.own ?? []).map(({ role, text }) => `(as a ${role} message)\n${text}`),
          ].join("\n\n"),
      });
    }
    tally(run, usage, terms.price?.(usage), audit.verdict);
    if (validity.isInvalid) run.invalid++;
  }
  return { ...run, cliffs: run.cuts.length };
}

function entriesOf({ head, entries }: History): ScriptEntry[] {
  return [...head, ...entries] as ScriptEntry[];
}

/** What would go out under a shape. */
function sentUnder(
  shape: Shape,
  { head, entries }: History,
  restored: readonly Restoration[],
): Sent {
  const { pinned, tailStart, blankedTo = 0, summary, own = [] } = shape;
  const tail = entries.slice(tailStart) as ScriptEntry[];
  const blanked = new Set(tail.slice(0, blankedTo).filter(({ results }) => results.count > 0));
  const kept = [...head, ...pinned.flatMap((at) => entries[at] ?? []), ...tail] as ScriptEntry[];
  return {
    whole: kept.filter((entry) => !blanked.has(entry)).map(({ told }) => told.message),
    other: [
      summary,
      ...own.map(({ text }) => text),
      ...restored.map(({ original: { at, source } }) =>
        "text" in source ? source.text : (entries[at] as ScriptEntry).told.message
      ),
      ...[...blanked].map(({ told: { message } }) =>
        message.role === "user" ? textsOf(message) : []
      ),
    ],
  };
}

function tally(run: Totals, usage: Usage, cost: Cost | undefined, held: Verdict): void {
  run.requests++;
  run.peak = Math.max(run.peak, usage.input);
  run.input += usage.input;
  run.cacheRead += usage.cacheRead;
  run.inputCost += cost?.input ?? 0;
  run.outputCost += cost?.output ?? 0;
  if (!cost) run.unpriced++;
  if (held.newestInstruction) run.withNewest++;
  if (held.allInstructions) run.withAll++;
  if (held.allState) run.withState++;
  if (held.stateWithinBudget) run.withBudgetedState++;
  if (held.newestReport !== undefined) run.afterReport++;
  if (held.newestReport) run.withReport++;
}
