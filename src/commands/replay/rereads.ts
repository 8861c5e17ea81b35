// Plays a script as an agent that must fetch again whatever it needs and is no longer sent.

import { isObject } from "../../base/wire/json.ts";
import type { History } from "../../core/compaction/history.ts";
import { inPlainTokens } from "../../core/models/prices.ts";
import { AmendedHistory } from "./amended_history.ts";
import type { Allowances } from "./audit.ts";
import { stringsIn, textOf } from "./message_text.ts";
import type { Need, Needs } from "./needs.ts";
import { listPricing, play, type Pricing, type Run, sentIn } from "./play.ts";
import type { Played, Player } from "./player.ts";
import { type Fetch, fetchAnchor, fetchName, turnOf } from "./refetch.ts";
import type { Script, ScriptStep } from "./script.ts";
import { emptyRereads, type Rereads } from "./totals.ts";

/** What the model writes to ask for something again. */
const EXTRA_OUTPUT_TOKENS = 150;

/** Is shown each cliff of the first play. */
export type OnCliff = (played: Played, history: History) => void;

/** Plays a script as it was recorded, and then again for the figures with re-reads. */
export async function playBothWays(
  script: Script,
  playerOf: (script: Script) => Player,
  allowances: Allowances,
  onCliff?: OnCliff,
): Promise<Run> {
  const pricing = listPricing();
  const player = playerOf(script);
  const watched: Player = async (history, step) => {
    const played = await player(history, step);
    if (played.isCut && !step.isCopy) onCliff?.(played, history);
    return played;
  };
  const run = await play(script, watched, allowances, pricing);
  if (run.cliffs > 0 || script.steps.some(({ isCopy }) => isCopy)) {
    const { cliffs: _ofTheSecondPlay, ...rereads } = await playWithRereads(
      script,
      playerOf,
      pricing,
    );
    return { ...run, ...rereads };
  }
  // Nothing was dropped, so a second play would be the same as the first.
  return {
    ...run,
    edits: script.needs().reduce((total, { edits }) => total + edits.length, 0),
    inputWithRereads: run.input,
    plainInputWithRereads: run.plainInput,
    inputCostWithRereads: run.inputCost,
    outputCostWithRereads: run.outputCost,
  };
}

/**
 * Before each recorded reply, looks for what it needed in the text that was sent. If anything is
 * missing there is one more request, and its call and result stay in the history. They count
 * `weight` times their size, for an agent that fetches more than it strictly needs.
 */
export async function playWithRereads(
  script: Script,
  playerOf: (script: Script) => Player,
  pricing: Pricing,
  weight = 1,
): Promise<Rereads & { cliffs: Played["reason"][] }> {
  const amended = new AmendedHistory(script);
  const player = playerOf(amended.script);
  const totals = emptyRereads();
  const cliffs: Played["reason"][] = [];
  const charge = async (
    { usage, isCut, reason }: Played,
    { model }: ScriptStep,
    output: number,
  ) => {
    const cost = (await pricing(model))?.({ ...usage, output });
    totals.inputWithRereads += usage.input;
    totals.plainInputWithRereads += inPlainTokens(usage);
    totals.inputCostWithRereads += cost?.input ?? 0;
    totals.outputCostWithRereads += cost?.output ?? 0;
    if (isCut) cliffs.push(reason);
  };

  const allNeeds = script.needs();
  for (const [index, recorded] of script.steps.entries()) {
    const step = amended.advance(recorded);
    let played = await player(amended.history, step);
    if (step.isCopy) continue;
    const needs = allNeeds[index] ?? { edits: [], names: [] };
    const { fetches, blindEdits } = missingFrom(played, needs, amended);
    totals.edits += needs.edits.length;
    totals.blindEdits += blindEdits;
    if (fetches.length > 0) {
      totals.extraSteps++;
      await charge(played, step, EXTRA_OUTPUT_TOKENS);
      const keep = amended.count;
      for (const message of turnOf(script.dialect, fetches, `reread_${index}`)) {
        totals.rereadTokens += amended.insert(message, weight) * step.scale;
      }
      played = await player(amended.history, { ...step, keep });
    }
    await charge(played, step, step.outputTokens);
  }
  return { ...totals, cliffs };
}

/** What the agent would fetch: the source of each blind edit's anchor, or else one name's. */
function missingFrom(
  played: Played,
  { edits, names }: Needs,
  amended: AmendedHistory,
): { fetches: Fetch[]; blindEdits: number } {
  const { recorded, script: { dialect } } = amended;
  const isMissing = missingTest(played, amended);
  const fetches: Fetch[] = [];
  let blindEdits = 0;
  for (const { anchors, path } of edits) {
    const lost = anchors.find(isMissing);
    if (!lost) continue;
    blindEdits++;
    const isFetched = fetches.some(({ text }) => text.includes(lost.text));
    if (!isFetched) fetches.push(fetchAnchor(dialect, recorded, lost, path));
  }
  const name = blindEdits === 0 && names.find(isMissing);
  if (name) fetches.push(fetchName(dialect, recorded, name));
  return { fetches, blindEdits };
}

function missingTest(played: Played, amended: AmendedHistory): (need: Need) => boolean {
  const { history, script } = amended;
  const wholeFrom = played.kept.tailStart + (played.kept.blankedTo ?? 0);
  let texts: string[] | undefined;
  const sentTexts = () => {
    const { whole, other } = sentIn(played, history, script);
    return [...other, ...whole].flatMap((it) =>
      isObject(it) ? textOf(script.dialect, it).all : stringsIn(it)
    );
  };
  return ({ text, heldAt }) => {
    // Most needs are in a message that goes whole, and take no search.
    const at = amended.positionOf(heldAt);
    if (at < 0 || at >= wholeFrom) return false;
    return !(texts ??= sentTexts()).some((sent) => sent.includes(text));
  };
}
