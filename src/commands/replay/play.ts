import { textsOf } from "../../agents/shared/marks.ts";
import type { Entry } from "../../core/compaction/entry.ts";
import { History } from "../../core/compaction/history.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import { type Cost, inPlainTokens, pricesOf } from "../../core/models/prices.ts";
import { type Allowances, Audit, type Sent, type Verdict } from "./audit.ts";
import { HeldReplies } from "./held_replies.ts";
import { type Played, type Player, WHOLE } from "./player.ts";
import type { Script } from "./script.ts";
import { filesShownIn } from "./shown_files.ts";
import { type CheckedView, checkViews, isStale, type Sequel } from "./stale_views.ts";
import { emptyTotals, type Totals } from "./totals.ts";
import { Validity } from "./validity.ts";

/** One conversation, as one player sent it. */
export interface Run extends Totals {
  /** Real tokens in each request. */
  sizes: number[];
  /** Each cliff: its request's index, and where its tail starts among all messages. */
  cuts: { request: number; cut: number; reason?: Played["reason"] }[];
  /** Each stale view, with the index of the request whose cliff wrote it. */
  stale: (CheckedView & { request: number })[];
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
  const run: Run = { ...emptyTotals(), sizes: [], cuts: [], stale: [] };
  let history = new History(fixedTokens);
  let validity = new Validity(history, WHOLE);
  let audit = new Audit(allowances);
  let replies = new HeldReplies(script);
  const follow = (entry: Entry) => {
    audit.add(sourceOf(entry));
    replies.add(sourceOf(entry).message);
  };

  for (const [index, step] of steps.entries()) {
    const isRewind = step.keep < history.head.length + history.length;
    if (isRewind) {
      history = history.opening(step.keep, fixedTokens);
      audit = new Audit(allowances);
      replies = new HeldReplies(script);
      for (const entry of [...history.head, ...history.entries]) follow(entry);
    }
    const seen = history.length;
    for (const entry of step.added) {
      history.append(entry);
      follow(entry);
    }

    const played = await player(history, step);
    const { kept, restored, usage } = played;
    const hasChanged = isRewind || kept !== validity.kept;
    if (hasChanged) validity = new Validity(history, kept);
    if (hasChanged || restored.some(({ at }) => at >= seen)) {
      const sent = sentIn(played, history, script);
      audit.cut(sent);
      replies.cut(sent);
    }

    if (step.isCopy) continue;
    const request = run.sizes.push(usage.input) - 1;
    if (played.isCut) {
      if (run.cuts.at(-1)?.request === request - 1) run.backToBack++;
      const cut = history.head.length + kept.tailStart;
      run.cuts.push({ request, cut, reason: played.reason });
      const shown = filesShownIn(played.summary?.text ?? "");
      if (shown.length > 0) {
        const views = checkViews(shown, sequelOf(index, history, kept.tailStart, script));
        run.checkedViews += views.length;
        for (const view of views.filter(isStale)) run.stale.push({ request, ...view });
      }
    }
    tally(run, usage, (await pricing(step.model))?.(usage), audit.verdict);
    if (replies.areHeld !== undefined) run.afterReply++;
    if (replies.areHeld) run.withReplies++;
    if (validity.isInvalid) run.invalid++;
  }
  return { ...run, cliffs: run.cuts.length, staleViews: run.stale.length };
}

/** What follows a request's summary, until the user speaks again or rewinds. */
function sequelOf(request: number, history: History, tailStart: number, script: Script): Sequel {
  const { steps, sourceOf, fileEventsIn } = script;
  const isUsers = (entry: Entry) =>
    sourceOf(entry).marks.some(({ kind, content }) => kind === "instruction" && content !== "");
  const later: Entry[] = [];
  for (const { keep, added } of steps.slice(request + 1)) {
    const isRewind = keep < history.head.length + history.length + later.length;
    // While the agent waited, the user may have changed any file.
    if (isRewind || added.some(isUsers)) break;
    for (const entry of added) later.push(entry);
  }
  return {
    kept: history.entries.slice(tailStart).flatMap(fileEventsIn),
    later: later.flatMap(fileEventsIn),
  };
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
  run.plainInput += inPlainTokens(usage);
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
