// Whether the agent has read things that it has yet to use. An early cliff would drop just those.

import type { FileAction } from "./files/action.ts";
import { countBelow, type History } from "./history.ts";

/** Real tokens of unused reading that are too few to wait for: the working set can hold them. */
const FEW_TOKENS = 12_000;
/** The user may answer some reading with a correction and "go ahead". By this message they have moved on. */
const MESSAGES_TO_MOVE_ON = 3;
/** After so many messages with no edit, the user is asking questions, and each one moves on. */
const MESSAGES_OF_QUESTIONS = 5;
/** Writing down a plan or notes is not yet acting on them. */
const NOTES = /\.md$/i;

/** Whether the agent is planning, or has much unused reading from position `start` on. */
export function hasUnusedReading(history: History, start: number, scale: number): boolean {
  const plannedTo = endOfPlanning(history);
  if (plannedTo === Infinity) return true;
  const editedAt = history.fileUses.findLast(({ use }) => isAnEdit(use.action))?.at ?? -1;
  const movedOnAt = whereUserMovedOn(history, Math.max(editedAt, plannedTo));
  return tokensReadFrom(history, Math.max(start, editedAt, movedOnAt)) * scale > FEW_TOKENS;
}

/** Where the agent last left a mode for planning: Infinity if it is in one, -1 if it never was. */
function endOfPlanning({ head, notes }: History): number {
  const inHead = head.flatMap(({ excerpts }) => excerpts.map((excerpt) => ({ at: -1, excerpt })));
  let mode: string | undefined;
  let end = -1;
  for (const { at, excerpt: { fate, foundIn } } of [...inHead, ...notes]) {
    if (fate?.is !== "state" || foundIn) continue;
    if (fate.isPlanning) [mode, end] = [fate.topic, Infinity];
    else if (mode && (fate.topic === mode || fate.ends?.includes(mode))) {
      [mode, end] = [undefined, at];
    }
  }
  return end;
}

function isAnEdit(action: FileAction): boolean {
  if (action.is === "changed") return action.isCertain;
  return (action.is === "edited" || action.is === "wrote") && !NOTES.test(action.path);
}

/** The position of the user's latest message after `after` that leaves earlier reading behind, or -1. */
function whereUserMovedOn({ instructions }: History, after: number): number {
  const since = instructions.slice(countBelow(instructions, after + 1));
  const messages = [...new Set(since.map(({ at }) => at))];
  return messages.at(messages.length >= MESSAGES_OF_QUESTIONS ? -1 : -MESSAGES_TO_MOVE_ON) ?? -1;
}

/** Estimated tokens of the messages from `start` on that show files. */
function tokensReadFrom(history: History, start: number): number {
  const reads = history.fileUses.slice(countBelow(history.fileUses, start))
    .filter(({ use: { action } }) => action.is === "read" || action.is === "printed");
  return [...new Set(reads.map(({ at }) => at))]
    .reduce((sum, at) => sum + history.tokens(at, at + 1), 0);
}
