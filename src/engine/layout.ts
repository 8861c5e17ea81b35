import type { Cut } from "../compaction/cut.ts";
import type { Author } from "../compaction/message.ts";

/**
 * What goes out under a cut, in order: `before`, the summary, `after`, `tail`. The summary follows
 * the last kept message that is not a system message, because Anthropic wants those between a
 * user's message and the model's, and ignores what precedes a compaction block.
 */
export function layout<T>(
  messages: readonly T[],
  headLength: number,
  cut: Cut,
  authorOf: (message: T) => Author,
): { before: T[]; after: T[]; tail: T[] } {
  const pinned = cut.pinned.flatMap((at) => messages[headLength + at] ?? []);
  const before = [...messages.slice(0, headLength), ...pinned];
  const last = before.findLastIndex((message) => authorOf(message) !== "system");
  const after = last < 0 ? [] : before.splice(last + 1);
  return { before, after, tail: messages.slice(headLength + cut.tailStart) };
}
