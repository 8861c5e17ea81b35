import { type Excerpt, excerpt } from "./excerpt.ts";
import type {
  Attachment,
  Author,
  Call,
  FileUse,
  ListChange,
  Message,
  Part,
  Pointer,
} from "./message.ts";
import type { RuleSettings } from "./settings.ts";
import { CHARS_PER_TOKEN } from "./text.ts";
import { attachmentTokens, scriptTokens } from "./weight.ts";

/**
 * All that the rule needs of one message. It depends only on that message and those before it,
 * so it is made once and serves every later request.
 */
export interface Entry {
  readonly author: Author;
  readonly tokens: number;
  /** Those of `tokens` that are the weight of a script or of a document, on which providers differ. */
  readonly guessedTokens: number;
  readonly excerpts: readonly Excerpt[];
  readonly calls: readonly KnownCall[];
  /** One of its calls has no result in it, as the calls of a server's own tools have. */
  readonly awaits: boolean;
  /** The calls that it answers, each by how many messages back it stands. */
  readonly answers: readonly { id: string; distance: number; running: boolean }[];
  readonly lasting: readonly string[];
  readonly needs: readonly string[];
  readonly isUpdate: boolean;
  readonly standalone: boolean;
  readonly isAside: boolean;
  /** Its images and documents. */
  readonly media: readonly Attachment[];
  readonly listChanges: readonly ListChange[];
  readonly fileUses: readonly FileUse[];
  readonly originals: readonly Original[];
  readonly references: readonly Reference[];
}

export type KnownCall = Pick<Call, "id" | "name" | "use">;

/** A text that a later pointer may stand for. A message with such a pointer has it too. */
export interface Original {
  topic: string;
  /** How many messages before this one the text itself is. */
  distance: number;
  /** Standing state, whose excerpt is its whole text; or the start of a result. */
  source: Excerpt | { resultId: string; chars: number };
}

/** A pointer, with what it points at. */
export interface Reference {
  pointer: Pointer;
  original: Original;
  /** How many messages back the model last had that text, or a pointer to it. */
  lastSeen: number;
}

/** Something in an earlier message, and how many messages back that stands from the next one. */
export interface Earlier<T> {
  distance: number;
  found: T;
}

/** What a new entry may ask of the messages before it. */
export interface EarlierMessages {
  readonly lastAuthor: Author | undefined;
  call(id: string): Earlier<KnownCall> | undefined;
  original(topic: string): Earlier<Original> | undefined;
}

const NONE: readonly never[] = [];
/** Entries are held by the hundred thousand, and a list grown by `push` keeps spare room. */
const packed = <T>(list: readonly T[]): readonly T[] => list.length === 0 ? NONE : list.slice();

/** A message as JSON: a text with no `\u` escapes for its script, and its length when compact. */
export interface MessageJson {
  text: string;
  chars: number;
}

/** The entry for a message that follows `earlier`. */
export function entryOf(
  message: Message,
  json: MessageJson,
  earlier: EarlierMessages,
  settings: RuleSettings,
): Entry {
  const excerpts: Excerpt[] = [];
  const calls: KnownCall[] = [];
  const callIds = new Set<string>();
  const awaited = new Set<string>();
  const answers = [];
  for (const id of message.callers ?? NONE) {
    const distance = earlier.call(id)?.distance;
    if (distance) answers.push({ id, distance, running: true });
  }
  const listChanges = [];
  const fileUses = [];
  const media = [];
  const originals: Original[] = [];
  const references = [];
  for (const part of message.parts) {
    const shown = excerpt(part, settings);
    if (shown) excerpts.push(shown);
    const original = originalIn(part, shown);
    if (original) originals.push(original);

    if (part.kind === "attachment" && part.tokens > 0) media.push(part);
    if (part.kind === "item") listChanges.push(part);
    if (part.kind === "file") fileUses.push(part);
    if (part.kind === "call") {
      calls.push({ id: part.id, name: part.name, use: part.use });
      callIds.add(part.id);
    }
    if (part.kind === "call") awaited.add(part.id);
    if (part.kind === "result") awaited.delete(part.id);
    if (part.kind === "result" && part.id !== "" && !callIds.has(part.id)) {
      const distance = earlier.call(part.id)?.distance;
      if (distance) answers.push({ id: part.id, distance, running: part.running ?? false });
    }
    const reference = part.kind === "pointer" && resolved(part, earlier);
    if (reference) {
      references.push(reference);
      originals.push(reference.original);
      // Asking for a skill again is a repeat of it, which makes it the newest.
      const { source } = reference.original;
      if ("fate" in source) excerpts.push({ ...source, source: part.source });
    }
  }
  return {
    author: message.author ?? earlier.lastAuthor ?? "user",
    ...sizeOf(json, media, settings),
    excerpts: packed(excerpts),
    calls: packed(calls),
    awaits: awaited.size > 0,
    answers: packed(answers),
    lasting: packed(message.lasting ?? NONE),
    needs: packed(message.needs ?? NONE),
    isUpdate: message.isUpdate ?? false,
    standalone: message.standalone ?? false,
    isAside: message.isAside ?? false,
    media: packed(media),
    listChanges: packed(listChanges),
    fileUses: packed(fileUses),
    originals: packed(originals),
    references: packed(references),
  };
}

function sizeOf(
  json: MessageJson,
  media: readonly Attachment[],
  settings: RuleSettings,
): Pick<Entry, "tokens" | "guessedTokens"> {
  const chars = media.reduce((left, { encodedChars }) => left - encodedChars, json.chars);
  let guessedTokens = scriptTokens(json.text, settings, chars);
  let tokens = chars / CHARS_PER_TOKEN + guessedTokens;
  for (const attachment of media) {
    const weight = attachmentTokens(attachment, settings);
    tokens += weight;
    if (attachment.documentTokens !== undefined) guessedTokens += weight;
  }
  return { tokens, guessedTokens };
}

function originalIn(part: Part, shown: Excerpt | undefined): Original | undefined {
  if (shown?.fate?.is === "state" && !shown.foundIn) {
    return { topic: shown.fate.topic, distance: 0, source: shown };
  }
  if (part.kind !== "result" || part.topic === undefined) return undefined;
  return { topic: part.topic, distance: 0, source: { resultId: part.id, chars: part.text.length } };
}

function resolved(pointer: Pointer, earlier: EarlierMessages): Reference | undefined {
  const latest = earlier.original(pointer.topic);
  if (!latest) return undefined;
  const { distance: lastSeen, found } = latest;
  return { pointer, lastSeen, original: { ...found, distance: lastSeen + found.distance } };
}
