// Everything that `--preset paper` reads differently. The paper's rule carries no state and follows
// no files, so all that it needs of the agents' rows is which words are the user's.

import type { Call, Message, Note, Part, Result } from "../compaction/message.ts";
import type { Tool } from "./contract.ts";
import { MessageReader, type Origin, UNVERIFIED_WORDS } from "./message_reader.ts";
import { isAllTags, type Piece } from "./notes.ts";
import { readCall, type ToolUse } from "./tool_use.ts";
import { type Meaning, PASSING } from "./vocabulary.ts";

export class PaperReader extends MessageReader {
  override read(message: Message): Message {
    const read = super.read(message);
    if (message.author !== "system" || !message.standalone) return read;
    return { ...read, lasting: [...read.lasting ?? [], ...settingKinds(message.parts)] };
  }

  protected override blocksOf({ parts }: Message): readonly Part[] {
    return parts;
  }

  protected override call(call: Call): Call {
    return readCall(call, this.rows, this.settings, false);
  }

  protected override said(): Part[] {
    return [];
  }

  protected override startingFolder(): Part[] {
    return [];
  }

  /** Of the calls that share an id, it knows only the last. */
  protected override callsToSkip(): number {
    return Infinity;
  }

  protected override unknownBlock(text: string): Meaning {
    const isPaste = text.trimStart().startsWith("<pasted_content");
    return !isPaste && isAllTags(text) ? PASSING : super.unknownBlock(text);
  }

  protected override sectionsOf(block: Note): Piece[] {
    return [block];
  }

  protected override agentMessage(_message: Note, { label }: { label: string }): Part[] {
    return [{ kind: "attachment", label, tokens: 0, encodedChars: 0 }];
  }

  protected override outputBeforeNotes(output: string): string {
    return output.trim();
  }

  protected override doubtedText({ text }: Piece): string {
    return text;
  }

  protected override answerReader(tool: Tool | undefined): Tool["answered"] {
    return tool?.asks ? undefined : tool?.answered;
  }

  protected override output(result: Result, use: ToolUse): Part[] {
    const { own, reported } = this.meaningsOfOutput(result, use);
    const meanings = [...own.filter(({ is }) => is === "words"), ...reported];
    const { following, restated } = this.partsAfter(result, meanings);
    return [{ ...result, restated }, ...following];
  }

  /** It keeps a note only in the place of a result or of the user's words. */
  protected override noteMeanings(meanings: readonly Meaning[]): readonly Meaning[] {
    return meanings.filter((it) =>
      it.is === "words" || it.is === "output" || it.is === "herald" ||
      (it.is === "state" && it.topic === UNVERIFIED_WORDS)
    );
  }

  protected override isSecret(): boolean {
    return false;
  }

  protected override passingNote({ text, role }: Origin): Part {
    return { kind: "note", text, role };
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
