import type { Cut } from "./cut.ts";
import type { Excerpt } from "./excerpt.ts";
import type { History } from "./history.ts";
import type { RuleSettings } from "./settings.ts";
import { clip, clipMiddle, length } from "./text.ts";

/** The first line of every summary. */
export const SUMMARY_OPENING =
  "[These are excerpts of earlier turns of this conversation. Output that is omitted here can be fetched again.]";

const SHRUNK_PROSE_CHARS = 300;
const MOST_MISSES = 10;
/** A line that would read as the start of another excerpt. */
const FORGED_LABEL = /[\r\n]\s*\[(?:user|assistant|plan)\]/;

/** One excerpt as the summary shows it. */
export interface Line {
  text: string;
  /** False for human text and the plan. */
  droppable: boolean;
}

type Selection = Omit<Cut, "droppedLines" | "summaryTokens">;

/** The summary that a cut stands for. */
export function renderSummary(history: History, cut: Cut, settings: RuleSettings): string {
  return joinLines(summaryLines(history, cut, settings), cut.droppedLines);
}

/** The summary's text, without its `dropped` oldest droppable lines. */
export function joinLines(lines: readonly Line[], dropped: number): string {
  const texts = [SUMMARY_OPENING];
  if (dropped > 0) texts.push(`[${dropped} older excerpts omitted]`);
  for (const line of lines) {
    if (!line.droppable || dropped-- <= 0) texts.push(line.text);
  }
  return texts.join("\n").toWellFormed();
}

/** Carried human text and plan, then every excerpt of the span, all in their original order. */
export function summaryLines(history: History, cut: Selection, settings: RuleSettings): Line[] {
  const pinned = new Set(cut.pinned);
  // Pinned turns precede the summary, so their instructions are repeated in it to keep their order.
  const shown = (at: number, { kind }: Excerpt) => kind === "human" || !pinned.has(at);
  const { kept, considered, passedOver, charsLeft } = keptInstructions(history, cut, settings);
  const plan = history.plans.findLast(({ at }) => at < cut.end);
  const showsPlan = plan !== undefined && plan.at < cut.tailStart && shown(plan.at, plan.excerpt) &&
    settings.carryMaxChars > 0 && length(plan.excerpt.plan ?? "") <= charsLeft;

  const carried = [...considered, ...(showsPlan ? [plan] : [])]
    .filter(({ at }) => at < cut.spanStart)
    .sort((a, b) => a.at - b.at)
    .map(({ excerpt }) => excerpt);
  const span = history.entries.slice(cut.spanStart, cut.tailStart)
    .flatMap((entry, offset) => entry.excerpts.filter((it) => shown(cut.spanStart + offset, it)));

  let omitted = passedOver;
  const omission = () =>
    line(`${omitted} user message${omitted > 1 ? "s" : ""} omitted`, "", false);
  const lines = omitted > 0 ? [omission()] : [];
  for (const excerpt of [...carried, ...span]) {
    if (excerpt.kind === "human" && !kept.has(excerpt)) {
      if (omitted++ > 0) lines.pop();
      lines.push(omission());
      continue;
    }
    omitted = 0;
    const { kind, label, text } = excerpt;
    const isCapped = kind === "prose" && cut.rung > 0;
    if (kind === "human") lines.push(line(label, kept.get(excerpt), false));
    else if (showsPlan && excerpt === plan.excerpt) lines.push(line("plan", excerpt.plan, false));
    else lines.push(line(label, isCapped ? clip(text, SHRUNK_PROSE_CHARS) : text, true));
  }
  return lines;
}

/**
 * Newest first, whole or not at all. Only the newest of all is cut to fit: it is never left out.
 * One long paste does not end the search, but several misses do, and the rest are passed over.
 */
function keptInstructions({ instructions }: History, cut: Selection, settings: RuleSettings) {
  const newest = instructions.findLast(({ at }) => at < cut.end);
  const folded = instructions.findLastIndex(({ at }) => at < cut.tailStart) + 1;
  const kept = new Map<Excerpt, string>();
  let charsLeft = cut.humanChars;
  let carryLeft = settings.carryMaxChars;
  let passedOver = folded;
  for (
    let misses = 0, placed;
    misses < MOST_MISSES && (placed = instructions[passedOver - 1]);
    passedOver--
  ) {
    const carried = placed.at < cut.spanStart;
    const mustStay = placed === newest && (!carried || settings.carryMaxChars > 0);
    const text = mustStay ? clipMiddle(placed.excerpt.text, charsLeft) : placed.excerpt.text;
    const size = length(text);
    if (mustStay || size <= Math.min(charsLeft, carried ? carryLeft : Infinity)) {
      kept.set(placed.excerpt, text);
      charsLeft -= size;
      if (carried) carryLeft -= size;
    } else if (carried) misses++;
  }
  return { kept, considered: instructions.slice(passedOver, folded), passedOver, charsLeft };
}

function line(label: string, text = "", droppable: boolean): Line {
  // The summary is a user message, so a web page must not be able to speak in it as the user.
  const shown = droppable && FORGED_LABEL.test(text) ? text.replace(/[\r\n]+/g, "$&> ") : text;
  return { text: shown === "" ? `[${label}]` : `[${label}] ${shown}`, droppable };
}
