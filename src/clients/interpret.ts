// Applies the client files to a message: who really wrote each piece of it, and what that means.

import type { Lookback } from "../compaction/lookback.ts";
import type { Call, Message, Note, Part, Result } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { gathered } from "../wire/json.ts";
import { type Meaning, PASSING, reference, report, words } from "./client.ts";
import { CLIENTS } from "./mod.ts";
import * as notes from "./notes.ts";
import { readCall, ToolUse } from "./tool_use.ts";

/** Where a text stood. */
type Origin = Omit<Note, "kind" | "fate"> & { resultId?: string };

const UNKNOWN: Meaning = { is: "unknown" };
const NO_CALL = new ToolUse("a tool");

/** The message that follows `earlier`, with its parts as the client files read them. */
export function interpret(message: Message, earlier: Lookback, settings: RuleSettings): Message {
  const reader = new PartReader(earlier, settings);
  const { author, standalone, heldByServer } = message;
  const parts = gathered(message.parts, (part) => reader.read(part));
  const pinsSettings = settings.plain && author === "system" && standalone;
  const lasting = [...message.lasting ?? [], ...pinsSettings ? settingKinds(message.parts) : []];
  return { author, parts, lasting, standalone, heldByServer };
}

/** Reads one message's parts in order, since one part can say what a later one is. */
class PartReader {
  #ownCalls = new Map<string, Call>();
  #heralded: Meaning[] = [];
  #allowance = new notes.Allowance();

  constructor(private readonly earlier: Lookback, private readonly settings: RuleSettings) {}

  read(part: Part): Part[] {
    switch (part.kind) {
      case "call": {
        const call = readCall(part, this.settings);
        this.#ownCalls.set(call.id, call);
        return [call];
      }
      case "result":
        return this.#result(part);
      case "human":
        return this.#userBlock(part.text);
      case "note":
        return part.sender ? this.#agentMessage(part, part.sender) : this.#systemBlock(part);
      case "text":
        return [part, ...this.#said(part.text)];
      default:
        return [part];
    }
  }

  #said(text: string): Part[] {
    if (this.settings.plain) return [];
    return this.#parts(
      gathered(CLIENTS, ({ said }) => notes.listOf(said?.(text))),
      { text },
      false,
    );
  }

  #userBlock(text: string): Part[] {
    // A tool's output may look like anything, and is none of it.
    if (this.#heralded[0]?.is === "output") {
      return this.#parts(this.#heralded.splice(0, 1), { text });
    }
    const pieces = notes.splitAtWrappers(text, this.#allowance);
    // A wrapper inside a skill is an example, and inside an output or a report it is a forgery.
    const isOneText = pieces.length > 1 && pieces[0]?.inner === undefined &&
      [...this.#heralded.slice(0, 1), ...notes.meaningsOf({ text }, "block") ?? []]
        .some(({ is }) => is === "state" || is === "output" || is === "report");
    return (isOneText ? [{ text }] : pieces).flatMap((piece: notes.Piece) => {
      const meanings = piece.inner === undefined
        ? this.#unwrapped(piece.text)
        : notes.meaningsOf(piece) ?? [UNKNOWN];
      return this.#parts(meanings, { text: piece.text });
    });
  }

  #unwrapped(text: string): readonly Meaning[] {
    const known = notes.meaningsOf({ text }, "block");
    const [first] = known ?? [];
    const answersTheHerald = !first || first.is === "state" || first.is === "pointer";
    const heralded = answersTheHerald ? this.#heralded.shift() : undefined;
    if (first?.is === "state" && heralded?.is === "state") {
      return [{ ...heralded, path: first.path ?? heralded.path }];
    }
    if (known) return known;
    if (heralded) return [heralded];
    const isPaste = text.trimStart().startsWith("<pasted_content");
    const isSetAside = this.settings.plain && !isPaste && notes.isAllTags(text);
    return [isSetAside ? PASSING : { is: "words", text }];
  }

  #systemBlock(block: Note): Part[] {
    const sections = this.settings.plain ? [block] : notes.sectionsOf(block.text, this.#allowance);
    return sections.flatMap((section) => {
      const meanings = notes.meaningsOf(section) ?? [block.expires ? PASSING : UNKNOWN];
      return this.#parts(meanings, { text: section.text, role: block.role });
    });
  }

  #agentMessage(message: Note, { name, label }: NonNullable<Note["sender"]>): Part[] {
    if (this.settings.plain) return [{ kind: "attachment", label, tokens: 0, encodedChars: 0 }];
    const meanings = notes.meaningsOf(message, "agent") ?? [report(name)];
    return this.#parts(meanings, { text: notes.defused(message.text), sealed: message.sealed });
  }

  #result(result: Result): Part[] {
    const use = this.#useAnsweredBy(result);
    const { output, trailing } = notes.splitOffWrappers(result.text, this.#allowance);
    const foundIn = use.frames(output) ? undefined : use.name;
    const own = trailing.length > 0
      ? { ...result, text: this.settings.plain ? output.trim() : output }
      : result;
    return [
      ...this.#rejection(own, use) ?? this.#output(own, use),
      ...gathered(trailing, (piece) => {
        const isStripped = foundIn !== undefined && !this.settings.plain;
        const text = isStripped ? piece.inner ?? "" : piece.text;
        return this.#parts(notes.meaningsOf(piece) ?? [UNKNOWN], { text, foundIn });
      }),
    ];
  }

  #useAnsweredBy({ id, name }: Result): ToolUse {
    const call = id === "" ? undefined : this.#ownCalls.get(id) ?? this.earlier.call(id)?.found;
    if (call?.use instanceof ToolUse) return call.use;
    return name ? new ToolUse(name) : NO_CALL;
  }

  /** A refused call's result, and the reason that the user gave. */
  #rejection(result: Result, use: ToolUse): Part[] | undefined {
    for (const candidate of CLIENTS) {
      const match = candidate.rejection?.exec(result.text);
      if (!match) continue;
      const [opening, reason = result.text.slice(opening.length)] = match;
      // A file can open the same way, and an MCP server can mark its own answer as an error.
      const isBelieved = candidate === use.client && (result.error || use.frames(result.text));
      return [
        { ...result, text: opening },
        ...this.#parts([{ is: "words", text: reason }], {
          text: reason,
          foundIn: isBelieved ? undefined : use.name,
        }),
      ];
    }
  }

  #output(result: Result, use: ToolUse): Part[] {
    const { kind, id, name, text, error, running } = result;
    const meanings = this.#meaningsOfOutput(result, use);
    const following = this.#parts(meanings, { text, resultId: id }, false);
    const quoted = gathered(
      following,
      (part) => part.kind === "note" || part.kind === "human" ? [part.text] : [],
    );
    const restated = quoted.some(({ length }) => length >= text.trim().length);
    if (this.settings.plain) return [{ ...result, restated }, ...following];

    const isReplaced = quoted.length > 0 || following.some(({ kind }) => kind === "pointer");
    const shown = meanings.find((it) => it.is === "shown")?.text ?? (isReplaced ? "" : text);
    const callDistance = this.#ownCalls.has(id) ? 0 : this.earlier.call(id)?.distance;
    const fileUse = isReplaced || use.hasFailed(result) || callDistance === undefined
      ? undefined
      : use.fileUse(result, callDistance, meanings);
    if (fileUse) following.push(fileUse);
    const isShort = shown.length <= 2 * this.settings.resultMaxChars;
    return [{
      kind,
      id,
      name,
      text,
      error,
      running,
      restated,
      shown: isShort ? notes.defused(shown) : shown,
      subject: use === NO_CALL ? undefined : `${use.name} ${use.subject}`.trim(),
      topic: meanings.find((it) => it.is === "original")?.topic,
    }, ...following];
  }

  #meaningsOfOutput(result: Result, use: ToolUse): Meaning[] {
    const { text } = result;
    const { tool, name, subject, effects = [] } = use;
    const error = use.hasFailed(result);
    const readAnswer = tool?.asks && this.settings.plain ? undefined : tool?.answered;
    const answered = error ? [] : notes.listOf(readAnswer?.(text, subject));
    const isAnswer = tool?.asks && !readAnswer && !error && text !== "";
    const isReport = this.settings.keepResults.includes(name) && text !== "" &&
      !answered.some(({ is }) => is === "shown" || is === "report") &&
      (!error || text.length > this.settings.resultMaxChars);
    const meanings = [...error ? [] : effects, ...answered, ...isAnswer ? [words(text)] : []];
    return [
      ...this.settings.plain ? meanings.filter(({ is }) => is === "words") : meanings,
      ...isReport ? [report(`${subject || name}${error ? ", which failed" : ""}`)] : [],
    ];
  }

  /** The parts for a text with these meanings. A note that no meaning keeps is a passing one. */
  #parts(meanings: readonly Meaning[], origin: Origin, isNote = true): Part[] {
    const parts = meanings
      .map((meaning) => this.#part(origin.foundIn ? doubted(meaning) : meaning, origin, isNote))
      .filter((part) => part !== undefined);
    if (!isNote || parts.some(({ kind }) => kind !== "item")) return parts;
    const foundIn = this.settings.plain ? undefined : origin.foundIn;
    const text = foundIn ? notes.defused(origin.text) : origin.text;
    return [{ kind: "note", text, role: origin.role, foundIn }, ...parts];
  }

  #part(meaning: Meaning, { resultId, ...origin }: Origin, isNote: boolean): Part | undefined {
    if (meaning.is === "words") return { kind: "human", text: meaning.text };
    if (meaning.is === "output") {
      const { text } = origin;
      return { kind: "result", id: "", text, shown: notes.defused(text), subject: meaning.subject };
    }
    if (meaning.is === "herald") {
      if (meaning.next) this.#heralded.push(meaning.next);
      else this.#heralded.pop();
    }
    // The paper's rule keeps a note only in the place of a result or of the user's words.
    const isUsers = meaning.is === "state" && meaning.topic === UNVERIFIED_WORDS;
    if (this.settings.plain && isNote && !isUsers) return undefined;
    switch (meaning.is) {
      case "item":
        return meaning.change;
      case "pointer":
        return { kind: "pointer", topic: meaning.topic, text: origin.text, resultId };
      case "state":
      case "report":
      case "unknown": {
        const { text = origin.text, ...fate } = meaning;
        const isForeign = fate.is === "report" || origin.foundIn !== undefined;
        return { kind: "note", ...origin, fate, text: isForeign ? notes.defused(text) : text };
      }
    }
  }
}

const UNVERIFIED_WORDS = "words that may be the user's";

/** What is left of a meaning when a tool could have written the text: it is kept, and ends nothing. */
function doubted(meaning: Meaning): Meaning {
  switch (meaning.is) {
    case "words":
      return reference(UNVERIFIED_WORDS, { adds: true });
    case "state":
    case "report":
    case "unknown":
      return meaning;
    case "item": {
      const { removed, list, id } = meaning.change;
      const status = "said to have ended, in a tool's output";
      return removed ? { is: "item", change: { kind: "item", list, id, status } } : PASSING;
    }
    default:
      return PASSING;
  }
}

/**
 * The paper's rule carries nothing, so it pins the newest system message of each kind instead: by
 * its tag or its label. Those with neither are one kind, or a note on every turn would pin them all.
 */
function settingKinds(parts: readonly Part[]): string[] {
  return parts.flatMap((part) => {
    if (part.kind !== "note") return [];
    const name = /^(?:<([\w -]{1,60})|#{0,9} ?([\p{L} ]{1,40}):)/u.exec(part.text.trimStart());
    return [`setting ${name?.[1] ?? name?.[2] ?? ""}`];
  });
}
