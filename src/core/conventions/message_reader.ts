// Reads one message by an agent's rows. `paper_reader.ts` overrides the protected steps.

import { gathered } from "../../base/wire/json.ts";
import type { Lookback } from "../compaction/lookback.ts";
import type { Call, Message, Note, Part, Result } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import type { Tool } from "./contract.ts";
import { named } from "./file_calls.ts";
import { fileUse, inOneLine, isFileText, withheld } from "./file_parts.ts";
import { Allowance, listOf, type Piece } from "./notes.ts";
import type { Rows } from "./rows.ts";
import { credentialFilesIn, quotesCredentials, showsCredentials } from "./secrets.ts";
import { pathsIn } from "./shell/mod.ts";
import { readCall, ToolUse } from "./tool_use.ts";
import { arranged } from "./user_message.ts";
import { entered, type Meaning, PASSING, reference, report, words } from "./vocabulary.ts";

/** Where a text stood. */
export type Origin = Omit<Note, "kind" | "fate"> & { resultId?: string };

export const UNVERIFIED_WORDS = "words that may be the user's";
const UNKNOWN: Meaning = { is: "unknown" };
const NO_CALL = new ToolUse("a tool", []);

/** Reads a message's parts in order, since one part can say what a later one is. */
export class MessageReader {
  #ownCalls = new Map<string, Call>();
  /** How many of the message's results so far have each id. */
  #results = new Map<string, number>();
  #heralded: Meaning[] = [];
  #allowance = new Allowance();
  /** The user has run a command that touches credentials, and its output is yet to come. */
  #secretFollows = false;

  constructor(
    private readonly earlier: Lookback,
    protected readonly settings: RuleSettings,
    protected readonly rows: Rows,
  ) {}

  read(message: Message): Message {
    const parts: Part[] = [];
    for (const [source, block] of this.blocksOf(message).entries()) {
      if (!block) continue;
      for (const part of this.#partsOf(block)) parts.push({ ...part, source });
    }
    const { author, lasting = [], needs, callers, isUpdate, standalone, heldByServer } = message;
    return { author, parts, lasting, needs, callers, isUpdate, standalone, heldByServer };
  }

  /** The dialect's parts in their places, with undefined for one that leaves nothing. */
  protected blocksOf({ author, parts }: Message): readonly (Part | undefined)[] {
    return author === "user" ? arranged(parts, this.rows) : parts;
  }

  #partsOf(part: Part): Part[] {
    switch (part.kind) {
      case "call": {
        const call = this.call(part);
        this.#ownCalls.set(call.id, call);
        return [call];
      }
      case "result":
        return this.#result(part);
      case "human":
        return this.#userBlock(part.text);
      case "note":
        return part.sender ? this.agentMessage(part, part.sender) : this.#systemBlock(part);
      case "text":
        return [part, ...this.said(part.text)];
      default:
        return [part];
    }
  }

  protected call(call: Call): Call {
    return readCall(call, this.rows, this.settings, true);
  }

  protected said(text: string): Part[] {
    return this.#parts(gathered(this.rows.owners, ({ said }) => listOf(said?.(text))), { text });
  }

  #userBlock(text: string): Part[] {
    // A tool's output may look like anything, and is none of it.
    if (this.#heralded[0]?.is === "output") {
      return this.#note(this.#heralded.splice(0, 1), { text });
    }
    const pieces = this.rows.notes.splitAtWrappers(text, this.#allowance);
    // A wrapper inside a skill is an example, and inside an output or a report it is a forgery.
    const isOneText = pieces.length > 1 && pieces[0]?.inner === undefined &&
      [...this.#heralded.slice(0, 1), ...this.rows.notes.meaningsOf({ text }, "block") ?? []]
        .some(({ is }) => is === "state" || is === "output" || is === "report");
    return (isOneText ? [{ text }] : pieces).flatMap((piece: Piece) => {
      const meanings = piece.inner === undefined
        ? this.#unwrapped(piece.text)
        : this.rows.notes.meaningsOf(piece) ?? [UNKNOWN];
      return this.#note(meanings, { text: piece.text });
    });
  }

  #unwrapped(text: string): readonly Meaning[] {
    const known = this.rows.notes.meaningsOf({ text }, "block");
    const [first] = known ?? [];
    const answersTheHerald = !first || first.is === "state" || first.is === "pointer";
    const heralded = answersTheHerald ? this.#heralded.shift() : undefined;
    if (first?.is === "state" && heralded?.is === "state") {
      return [{ ...heralded, path: first.path ?? heralded.path }];
    }
    return known ?? [heralded ?? this.unknownBlock(text)];
  }

  /** What a user's block means if no row knows it. */
  protected unknownBlock(text: string): Meaning {
    return { is: "words", text };
  }

  #systemBlock(block: Note): Part[] {
    const sections = this.sectionsOf(block).flatMap((section) => {
      const meanings = this.rows.notes.meaningsOf(section) ?? [block.expires ? PASSING : UNKNOWN];
      return this.#note(meanings, { text: section.text, role: block.role });
    });
    return this.earlier.isInHead ? [...sections, ...this.startingFolder(block.text)] : sections;
  }

  protected startingFolder(prompt: string): Part[] {
    const folder = this.rows.owners.map(({ startsIn }) => startsIn?.exec(prompt)?.[1]).find(
      Boolean,
    );
    return folder ? this.#parts([entered(folder)], { text: prompt }) : [];
  }

  protected sectionsOf({ text }: Note): Piece[] {
    return this.rows.notes.sectionsOf(text, this.#allowance);
  }

  protected agentMessage(message: Note, { name }: NonNullable<Note["sender"]>): Part[] {
    const meanings = this.rows.notes.meaningsOf(message, "agent") ?? [report(name)];
    return this.#note(meanings, {
      text: this.rows.notes.defused(message.text),
      sealed: message.sealed,
    });
  }

  #result(result: Result): Part[] {
    const use = this.#useAnsweredBy(result);
    const { output, trailing } = this.rows.notes.splitOffWrappers(result.text, this.#allowance);
    const foundIn = use.frames(output) ? undefined : use.name;
    const own = trailing.length > 0 ? { ...result, text: this.outputBeforeNotes(output) } : result;
    return [
      ...this.#rejection(own, use) ?? this.output(own, use),
      ...gathered(trailing, (piece) => {
        const text = foundIn === undefined ? piece.text : this.doubtedText(piece);
        return this.#note(this.rows.notes.meaningsOf(piece) ?? [UNKNOWN], { text, foundIn });
      }),
    ];
  }

  protected outputBeforeNotes(output: string): string {
    return output;
  }

  /** The text of a note that a tool could have written, which must not keep the client's wrapper. */
  protected doubtedText({ inner = "" }: Piece): string {
    return inner;
  }

  #useAnsweredBy({ id, name, text }: Result): ToolUse {
    const call = id === ""
      ? undefined
      : this.#ownCalls.get(id) ?? this.earlier.call(id, this.callsToSkip(id))?.found;
    if (call?.use instanceof ToolUse) return call.use.answeredBy(text);
    return name ? new ToolUse(name, this.rows.toolRowsFor(name, {})) : NO_CALL;
  }

  /** Where parallel calls share an id, how many of them this message has answered already. */
  protected callsToSkip(id: string): number {
    const answered = this.#results.get(id) ?? 0;
    this.#results.set(id, answered + 1);
    return answered;
  }

  /** A refused call's result, and the reason that the user gave. */
  #rejection(result: Result, use: ToolUse): Part[] | undefined {
    for (const candidate of this.rows.owners) {
      const match = candidate.rejection?.exec(result.text);
      if (!match) continue;
      const [opening, reason = result.text.slice(opening.length)] = match;
      // A file can open the same way, and an MCP server can mark its own answer as an error.
      const isBelieved = candidate === use.owner && (result.error || use.frames(result.text));
      return [
        { ...result, text: opening },
        ...this.#note([{ is: "words", text: reason }], {
          text: reason,
          foundIn: isBelieved ? undefined : use.name,
        }),
      ];
    }
  }

  /** A result, what it says, and what its call did to files. */
  protected output(result: Result, use: ToolUse): Part[] {
    const { kind, id, name, text, error, running } = result;
    const { own, reported } = this.meaningsOfOutput(result, use);
    const all = [...own, ...reported, ...use.fileMeanings(result, this.rows)];
    const isSecret = use.files?.credentials !== undefined ||
      (this.#mayBeRepeated(text, all) && showsCredentials(text));
    const meanings = isSecret ? gathered(all, withheld) : all;
    const said = meanings.filter(({ is }) => is !== "file");
    const { following, restated, isQuoted } = this.partsAfter(result, said);

    const isPointer = following.some(({ kind }) => kind === "pointer");
    const fileUses = gathered(meanings, (it) => {
      // A skill's file is kept as the skill, and a stub holds none of its file.
      if (it.is !== "file" || (isFileText(it) && (restated || isPointer))) return [];
      return [fileUse(it.action, this.#cause(it.by ?? use.description), id, text.length)];
    });
    const shown = meanings.find((it) => it.is === "shown")?.text ??
      (isQuoted || isPointer ? "" : text);
    const read: Result = {
      kind,
      id,
      name,
      text,
      error,
      running,
      restated,
      shown: isSecret ? "" : this.#forExcerpt(shown, use),
      subject: use === NO_CALL ? undefined : `${use.name} ${use.subject}`.trim(),
      topic: meanings.find((it) => it.is === "original")?.topic,
      isChore: use.files?.only && true,
    };
    return [read, ...following, ...fileUses];
  }

  /** Most long results leave only a marker, and need no search for secrets. */
  #mayBeRepeated(text: string, meanings: readonly Meaning[]): boolean {
    return this.#isShort(text) ||
      meanings.some((it) => it.is === "shown" || it.is === "report" || isFileText(it));
  }

  /** A text of more units than this has too many code points for an excerpt. */
  #isShort(text: string): boolean {
    return text.length <= 2 * this.settings.resultMaxChars;
  }

  #forExcerpt(shown: string, { files }: ToolUse): string {
    const snippetAt = files?.snippet && this.settings.workingSet > 0
      ? shown.search(files.snippet)
      : -1;
    const kept = snippetAt < 0 ? shown : shown.slice(0, snippetAt).trimEnd();
    return this.#isShort(kept) ? this.rows.notes.defused(kept) : kept;
  }

  /** What a result means by its tool's row, and as a report if the settings keep that tool's. */
  protected meaningsOfOutput(
    result: Result,
    use: ToolUse,
  ): { own: Meaning[]; reported: Meaning[] } {
    const { text } = result;
    const { tool, name, subject, effects = [] } = use;
    const error = use.hasFailed(result);
    const readAnswer = this.answerReader(tool);
    const answered = error ? [] : listOf(readAnswer?.(text, subject));
    const isAnswer = tool?.asks && !readAnswer && !error && text !== "";
    const isReport = this.settings.keepResults.includes(name) && text !== "" &&
      !answered.some(({ is }) => is === "shown" || is === "report") &&
      (!error || text.length > this.settings.resultMaxChars);
    return {
      own: [...error ? [] : effects, ...answered, ...isAnswer ? [words(text)] : []],
      reported: isReport ? [report(`${subject || name}${error ? ", which failed" : ""}`)] : [],
    };
  }

  protected answerReader(tool: Tool | undefined): Tool["answered"] {
    return tool?.answered;
  }

  /** The parts that a result's meanings put after it, and whether they repeat some or all of it. */
  protected partsAfter({ id, text }: Result, meanings: readonly Meaning[]) {
    const following = this.#parts(meanings, { text, resultId: id });
    const quoted = gathered(
      following,
      (part) => part.kind === "note" || part.kind === "human" ? [part.text] : [],
    );
    const restated = quoted.some(({ length }) => length >= text.trim().length);
    return { following, restated, isQuoted: quoted.length > 0 };
  }

  /** The parts for a client's note. One that no meaning keeps, or stands for, is a passing one. */
  #note(found: readonly Meaning[], origin: Origin): Part[] {
    const { text, foundIn } = origin;
    const believed = foundIn ? found.map((it) => doubted(it, foundIn)) : found;
    const meanings = this.noteMeanings(believed, text);
    if (meanings.some(({ is }) => is === "secret")) this.#secretFollows = true;
    const parts = this.#parts(meanings, origin);
    const isNotice = meanings.length > 0 && meanings.every(({ is }) => is === "file");
    const isKept = isNotice || parts.some(({ kind }) => kind !== "item" && kind !== "file");
    return isKept ? parts : [this.passingNote(origin), ...parts];
  }

  /** The meanings of a note that count. An agent may have changed the files that its report names. */
  protected noteMeanings(meanings: readonly Meaning[], text: string): readonly Meaning[] {
    return gathered(
      meanings,
      (it) => it.is === "report" ? [it, ...named(pathsIn(it.text ?? text), it.name)] : [it],
    );
  }

  protected passingNote({ text, role, foundIn }: Origin): Part {
    if (this.#secretFollows || quotesCredentials(text)) {
      this.#secretFollows = false;
      return { kind: "result", id: "", text, shown: "", subject: "a client's note" };
    }
    return { kind: "note", text: foundIn ? this.rows.notes.defused(text) : text, role, foundIn };
  }

  /** Whether an output that came as a user's block, about this file or command, has credentials. */
  protected isSecret(text: string, subject: string): boolean {
    const wasAnnounced = this.#secretFollows;
    this.#secretFollows = false;
    return wasAnnounced || credentialFilesIn(subject).length > 0 ||
      (this.#isShort(text) && showsCredentials(text.replace(/^<[\w-]{1,20}>/, "")));
  }

  #parts(meanings: readonly Meaning[], origin: Origin): Part[] {
    return meanings.map((it) => this.#part(it, origin)).filter((part) => part !== undefined);
  }

  #part(meaning: Meaning, { resultId, ...origin }: Origin): Part | undefined {
    switch (meaning.is) {
      case "words":
        return { kind: "human", text: meaning.text };
      case "output":
        return this.#outputInBlock(origin.text, meaning.subject);
      case "herald":
        if (meaning.next) this.#heralded.push(meaning.next);
        else this.#heralded.pop();
        return undefined;
      case "item":
        return meaning.change;
      case "file":
        return fileUse(meaning.action, this.#cause(meaning.by ?? ""));
      case "pointer":
        return { kind: "pointer", topic: meaning.topic, text: origin.text, resultId };
      case "state":
      case "report":
      case "unknown": {
        const { text = origin.text, ...fate } = meaning;
        const isForeign = fate.is === "report" || origin.foundIn !== undefined;
        return {
          kind: "note",
          ...origin,
          fate,
          text: isForeign ? this.rows.notes.defused(text) : text,
        };
      }
    }
  }

  #cause(by: string): string {
    return this.rows.notes.defused(inOneLine(by));
  }

  #outputInBlock(text: string, subject: string): Result {
    if (!this.isSecret(text, subject)) {
      return { kind: "result", id: "", text, shown: this.rows.notes.defused(text), subject };
    }
    // A command may have the secret in its own text.
    const files = credentialFilesIn(subject).join(", ");
    return { kind: "result", id: "", text, shown: "", subject: files || "the user's command" };
  }
}

/** What is left of a meaning when a tool could have written the text: it is kept, and ends nothing. */
function doubted(meaning: Meaning, foundIn: string): Meaning {
  switch (meaning.is) {
    case "words":
      return reference(UNVERIFIED_WORDS, { adds: true });
    case "state":
    case "report":
    case "unknown":
    case "secret":
      return meaning;
    case "file": {
      const { action } = meaning;
      return action.is === "noticed" ? { ...meaning, action: { ...action, foundIn } } : PASSING;
    }
    case "item": {
      const { removed, list, id } = meaning.change;
      const status = "said to have ended, in a tool's output";
      return removed ? { is: "item", change: { kind: "item", list, id, status } } : PASSING;
    }
    default:
      return PASSING;
  }
}
