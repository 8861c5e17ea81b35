import { type Excerpt, excerpt } from "./excerpt.ts";
import type { Author, Message } from "./message.ts";
import type { RuleSettings } from "./settings.ts";
import { CHARS_PER_TOKEN } from "./text.ts";

/**
 * All that the rule needs of one message. It depends only on that message and those before it,
 * so it is made once and serves every later request.
 */
export interface Entry {
  readonly author: Author;
  readonly tokens: number;
  readonly excerpts: readonly Excerpt[];
  readonly calls: readonly { id: string; name: string }[];
  /** The calls that it answers, each by how many messages back it stands. */
  readonly answers: readonly { id: string; distance: number; running: boolean }[];
  readonly lasting: readonly string[];
  readonly standalone: boolean;
}

const NONE: readonly never[] = [];
/** Entries are held by the hundred thousand, and a list grown by `push` keeps spare room. */
const packed = <T>(list: readonly T[]): readonly T[] => list.length === 0 ? NONE : list.slice();

/** The entry for a message of `jsonChars` characters that follows `earlier`. */
export function entryOf(
  message: Message,
  jsonChars: number,
  earlier: readonly Entry[],
  settings: RuleSettings,
): Entry {
  let tokens = jsonChars / CHARS_PER_TOKEN;
  const excerpts = [];
  const calls = [];
  const answers = [];
  for (const part of message.parts) {
    let tool = "";
    if (part.kind === "attachment") tokens += part.tokens - part.encodedChars / CHARS_PER_TOKEN;
    if (part.kind === "call") calls.push({ id: part.id, name: part.name });
    if (part.kind === "result" && part.id !== "") {
      const { id, running = false } = part;
      const own = calls.find((call) => call.id === id);
      const call = own ? undefined : findCall(earlier, id);
      tool = (own ?? call)?.name ?? "";
      if (call) answers.push({ id, distance: call.distance, running });
    }
    const shown = excerpt(part, tool, settings);
    if (shown) excerpts.push(shown);
  }
  return {
    author: message.author ?? earlier.at(-1)?.author ?? "user",
    tokens,
    excerpts: packed(excerpts),
    calls: packed(calls),
    answers: packed(answers),
    lasting: packed(message.lasting ?? NONE),
    standalone: message.standalone ?? false,
  };
}

/** The nearest call with this id: some servers number their calls afresh in every step. */
function findCall(earlier: readonly Entry[], id: string) {
  for (let distance = 1; distance <= earlier.length; distance++) {
    const call = earlier.at(-distance)?.calls.find((call) => call.id === id);
    if (call) return { name: call.name, distance };
  }
}
