// Candidates among what clients and other agents delivered: standing state, reports and other notes.

import type { Allocation, Filled, Piece, Sources } from "../allocation.ts";
import type { Excerpt } from "../excerpt.ts";
import type { Placed } from "../history.ts";
import type { InForce } from "../in_force.ts";
import { AT_SENTENCES, CHARS_PER_TOKEN, clip, length, textTokens } from "../text.ts";
import { weighedTokens } from "../weight.ts";

/** The JSON around a message that holds one note. */
const OWN_MESSAGE_TOKENS = 20;
const LEAST_SHORTENED_CHARS = 200;
const COMPLETED_TASK_CHARS = 120;
/** The task list is standing state, but no excerpt of any one message. */
export const TASK_LIST = "task list";

/** Whole or not at all: modes and rules, then skills and listings, each newest first. */
export function standingState(sources: Sources): Piece[] {
  const { essential, optional, unverified } = sources.inForce;
  const tasks = taskList(sources);
  return [
    ...folded(essential, sources),
    ...tasks ? [{ ...whole(tasks, sources), key: TASK_LIST }] : [],
    ...folded(optional, sources),
    ...folded(unverified, sources),
  ];
}

/** The candidates among some notes that are not kept yet. The first may lose its middle. */
export function notesIn(pick: (inForce: InForce) => Map<string, Placed>, count = Infinity) {
  return (sources: Sources, kept: Allocation): Piece[] =>
    folded(pick(sources.inForce), sources).slice(0, count)
      .map((piece, index) => index === 0 ? shortenable(piece, sources) : piece)
      .filter(({ key }) => !kept.get(key));
}

/** A marker, with its name and path, for each piece of standing state and report that has no room. */
export function markers(sources: Sources, kept: Allocation): Piece[] {
  const { reports } = sources.inForce;
  const notes = [
    ...standingState(sources),
    ...beforeTheSpan(reports.verified, sources),
    ...beforeTheSpan(reports.unverified, sources),
  ];
  return notes.flatMap(({ key, passage }) => {
    if (!passage || kept.get(key)) return [];
    const { at, excerpt, excerpt: { fate, label, foundIn } } = passage;
    const isNamed = fate?.is === "state" && !foundIn;
    const name = isNamed ? [fate.name, fate.path].filter(Boolean).join(", ") : label;
    const line = sources.labelled(`omitted for lack of room: ${name}`);
    return [{ key, tokens: textTokens(line), passage: { at, excerpt, line, isWhole: false } }];
  });
}

/** One line for all that has no marker of its own. */
export function unmarked({ leftOut }: Filled, sources: Sources, kept: Allocation): string[] {
  const { unknown, forgottenState } = sources.inForce;
  const others = [unknown.verified, unknown.unverified]
    .flatMap((notes) => beforeTheSpan(notes, sources)).filter(({ key }) => !kept.get(key));
  const count = leftOut.length + others.length + forgottenState;
  return count > 0 ? [sources.labelled(`${count} older notes or reports omitted`)] : [];
}

/** The notes that the cut folds away, newest first. */
function folded(notes: Map<string, Placed>, sources: Sources): Piece[] {
  const { tailStart, pinned } = sources.cut;
  const stays = new Set(pinned);
  // Pinned turns precede the summary, so a difference in one is repeated to keep its order.
  const isDifference = ({ excerpt: { fate } }: Placed) => fate?.is === "state" && fate.adds;
  return [...notes.values()]
    .filter((note) => note.at < tailStart && (!stays.has(note.at) || isDifference(note)))
    .reverse().map((note) => whole(note, sources));
}

/** A later note has an excerpt in the span. */
function beforeTheSpan(notes: Map<string, Placed>, sources: Sources): Piece[] {
  return folded(notes, sources).filter(({ passage }) =>
    passage && passage.at < sources.cut.spanStart
  );
}

type Written = Pick<Piece, "tokens" | "chars"> & { line?: string };
/** Every cliff asks again. */
const written = new WeakMap<Excerpt, Written>();

/** A note as it came if it keeps its own role, and else labelled. A sealed one is its whole message. */
function whole({ at, excerpt }: Placed, sources: Sources, sent = excerpt): Piece {
  const { line, tokens, chars } = written.getOrInsertComputed(sent, (): Written => {
    const messageTokens = sources.history.tokens(at, at + 1);
    if (sent.sealed) return { tokens: messageTokens, chars: messageTokens * CHARS_PER_TOKEN };
    const chars = length(sent.text);
    if (sent.role) {
      return { tokens: weighedTokens(sent.text, sources.settings) + OWN_MESSAGE_TOKENS, chars };
    }
    const line = sources.labelled(sent.label, sent.text);
    return { line, tokens: weighedTokens(line, sources.settings), chars };
  });
  const own = line === undefined ? sent : undefined;
  return {
    key: excerpt,
    tokens,
    chars,
    passage: { at, excerpt, line, own, isWhole: sent === excerpt },
  };
}

function shortenable(piece: Piece, sources: Sources): Piece {
  const { passage, chars = 0 } = piece;
  if (!passage || passage.excerpt.sealed) return piece;
  const shortened = (tokens: number) => {
    const most = Math.floor(chars * tokens / piece.tokens) - LEAST_SHORTENED_CHARS;
    if (most < LEAST_SHORTENED_CHARS) return undefined;
    const text = AT_SENTENCES.middle(passage.excerpt.text, most);
    return whole(passage, sources, { ...passage.excerpt, text });
  };
  return { ...piece, shortened };
}

function taskList({ inForce, cut: { tailStart } }: Sources): Placed | undefined {
  const tasks = [...inForce.lists.tasks.values()];
  if (tasks.every(({ addedAt }) => addedAt >= tailStart)) return undefined;
  const lines = tasks
    .sort((a, b) => a.addedAt - b.addedAt || a.id.localeCompare(b.id, "en", { numeric: true }))
    .map(({ id, status = "pending", text }) => {
      const shown = status === "completed" ? clip(text, COMPLETED_TASK_CHARS) : text;
      return `\n#${id} (${status}) ${shown}`;
    });
  const fate = { is: "state", topic: "tasks", name: TASK_LIST, essential: true } as const;
  return {
    at: tailStart,
    excerpt: { kind: "prose", label: TASK_LIST, text: lines.join(""), fate },
  };
}
