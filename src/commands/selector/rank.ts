import { counted, percent } from "../../base/terminal/format.ts";
import type { Candidate } from "./candidate.ts";
import { type Features, groupFeatures } from "./features.ts";
import { type Forest, loadForest, predict } from "./forest.ts";
import { DEFAULT_SELECTOR, type SelectorName } from "./names.ts";

/** A selector, with its model if it needs one. */
export type Selector = { name: "sgv"; forest: Forest } | { name: Exclude<SelectorName, "sgv"> };

export interface Ranking<T> {
  /** The selector that was in fact used. */
  selector: SelectorName;
  /** Why that is not the one asked for. */
  note?: string;
  /** Best first. A higher score is better. */
  ranked: { item: T; score: number }[];
  /** Why the first is first. */
  reason: string;
}

/** The selector that the flags ask for. A model of one's own implies sgv. */
export async function selectorFor(
  name: SelectorName | undefined,
  modelPath: string | undefined,
): Promise<Selector> {
  name ??= modelPath ? "sgv" : DEFAULT_SELECTOR;
  return name === "sgv" ? { name, forest: await loadForest(modelPath) } : { name };
}

/** One candidate's score, from its features within its group. */
export function scoreOf(selector: Selector, features: Features): number {
  if (selector.name === "sgv") return predict(selector.forest, features);
  if (selector.name === "fewest-steps") return -(features.steps ?? NaN);
  const { line_overlap_mean = 0, identifier_jaccard = 0, file_overlap = 0 } = features;
  return (line_overlap_mean + identifier_jaccard + file_overlap) / 3 || 0;
}

/** Orders attempts at one task. Ties go to agreement, then to the smaller change, then to the earlier. */
export function rank<T extends { candidate: Candidate }>(
  items: readonly T[],
  asked: Selector,
): Ranking<T> {
  const lacksSteps = asked.name === "fewest-steps" &&
    items.some(({ candidate }) => !candidate.steps);
  const selector: Selector = lacksSteps ? { name: "agreement" } : asked;
  const rows = groupFeatures(items.map(({ candidate }) => candidate));
  const ranked = items.map((item, at) => {
    const row = rows[at] ?? {};
    const agreement = scoreOf({ name: "agreement" }, row);
    return { item, score: scoreOf(selector, row), agreement, lines: row.lines ?? 0 };
  }).sort((a, b) => b.score - a.score || b.agreement - a.agreement || a.lines - b.lines);

  const [best, next] = ranked.map(({ score }) => score);
  const note = lacksSteps
    ? "steps are unknown, so fewest-steps falls back to agreement"
    : undefined;
  return {
    selector: selector.name,
    note,
    ranked,
    reason: reasonFor(selector.name, best ?? 0, next),
  };
}

function reasonFor(selector: SelectorName, best: number, next: number | undefined): string {
  if (next === undefined) return "it is the only usable one";
  const margin = `${percent(best, 1)} against ${percent(next, 1)}`;
  const reason = {
    "sgv": `the model gives it the best chance of passing, ${margin}`,
    "agreement": `it agrees most with the others, ${margin}`,
    "fewest-steps": `it took ${counted(-best, "step")}, and the next ${-next}`,
  }[selector];
  return best === next ? `${reason}; the tie went by agreement, then size, then order` : reason;
}
