import { History } from "../compaction/history.ts";
import type { Usage } from "../dialects/dialect.ts";
import { type Cost, pricesOf } from "../models/prices.ts";
import { textsOf } from "../transcripts/marks.ts";
import { type Allowances, Audit, type Sent, type Verdict } from "./audit.ts";
import { type Played, type Player, WHOLE } from "./player.ts";
import type { Script } from "./script.ts";
import { emptyTotals, type Totals } from "./totals.ts";
import { Validity } from "./validity.ts";

/** One conversation, as one player sent it. */
export interface Run extends Totals {
  /** Real tokens in each request. */
  sizes: number[];
  /** Each cliff: its request's index, where its tail starts among all messages, and its summary. */
  cuts: { request: number; cut: number; reason?: Played["reason"]; summary?: string }[];
}

/** Noon keeps a night discount from changing the result. */
const PRICE_TIME = new Date(new Date().setUTCHours(12));

/** A model's prices, as a function of one request's usage; undefined if it has none. */
export type Pricing = (model: string) => Promise<((usage: Usage) => Cost) | undefined>;

/** List prices, looked up once for each model. */
export function listPricing(): Pricing {
  const known = new Map<string, ReturnType<Pricing>>();
  return (model) => {
    const prices = known.get(model) ?? pricesOf(model, PRICE_TIME);
    known.set(model, prices);
    return prices;
  };
}

/** Plays a script request by request, and checks and prices what is sent. */
export async function play(
  script: Script,
  player: Player,
  allowances: Allowances,
  pricing = listPricing(),
): Promise<Run> {
  const { steps, fixedTokens, sourceOf } = script;
  const run: Run = { ...emptyTotals(), sizes: [], cuts: [] };
  let history = new History(fixedTokens);
  let validity = new Validity(history, WHOLE);
  let audit = new Audit(allowances);

  for (const [request, step] of steps.entries()) {
    const isRewind = step.keep < history.head.length + history.length;
    if (isRewind) {
      history = history.opening(step.keep, fixedTokens);
      audit = new Audit(allowances);
      for (const entry of [...history.head, ...history.entries]) audit.add(sourceOf(entry));
    }
    const seen = history.length;
    for (const entry of step.added) {
      history.append(entry);
      audit.add(sourceOf(entry));
    }

    const played = await player(history, step);
    const { kept, restored, usage } = played;
    const hasChanged = isRewind || kept !== validity.kept;
    if (hasChanged) validity = new Validity(history, kept);
    if (hasChanged || restored.some(({ at }) => at >= seen)) {
      audit.cut(sentIn(played, history, script));
    }

    run.sizes.push(usage.input);
    if (played.isCut) {
      if (run.cuts.at(-1)?.request === request - 1) run.backToBack++;
      const cut = history.head.length + kept.tailStart;
      run.cuts.push({
        request,
        cut,
        reason: played.reason,
        summary: played.summary && inFull(played.summary),
      });
    }
    tally(run, usage, (await pricing(step.model))?.(usage), audit.verdict);
    if (validity.isInvalid) run.invalid++;
  }
  return { ...run, cliffs: run.cuts.length };
}

function inFull({ text, own }: NonNullable<Played["summary"]>): string {
  return [text, ...own.map(({ role, text }) => `(as a ${role} message)\n${text}`)].join("\n\n");
}

/** The text that would go out. */
export function sentIn(
  { kept, summary, restored }: Played,
  history: History,
  { sourceOf }: Script,
): Sent {
  const { pinned, tailStart, blankedTo = 0 } = kept;
  const tail = history.entries.slice(tailStart).map(sourceOf);
  const blanked = new Set(tail.slice(0, blankedTo).filter(({ results }) => results.count > 0));
  const opening = [...history.head, ...pinned.map((at) => history.entryAt(at))].map(sourceOf);
  return {
    whole: [...opening, ...tail].filter((source) => !blanked.has(source)).map(({ message }) =>
      message
    ),
    other: [
      summary?.text,
      ...summary?.own.map(({ text }) => text) ?? [],
      ...restored.map(({ original: { at, source } }) =>
        "text" in source ? source.text : sourceOf(history.entryAt(at)).message
      ),
      ...[...blanked].map(({ message }) => message.role === "user" ? textsOf(message) : []),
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
