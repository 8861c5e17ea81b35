// Reads a call: which client's tool it is, what it is about, and what it does to files.

import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { holdsPrivateKey } from "../compaction/files/credentials.ts";
import type { Call, Result } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { clip } from "../compaction/text.ts";
import type { Conventions, FileCall, Tool } from "./contract.ts";
import { afterNothing, mayWrite, named, stringsIn } from "./file_calls.ts";
import { looksLikeFailure } from "./file_text.ts";
import { listOf } from "./notes.ts";
import type { Rows, ToolRow } from "./rows.ts";
import { credentialFilesIn } from "./secrets.ts";
import { locatingArguments, signature, signatureWithoutText } from "./signature.ts";
import type { Meaning } from "./vocabulary.ts";

const SUBJECT_CHARS = 4000;

/** What must be known of a call to read its result. Of long arguments it keeps only an edit's text. */
export class ToolUse {
  readonly owner?: Conventions;
  readonly tool?: Tool;
  readonly subject: string;
  readonly effects?: readonly Meaning[];
  readonly files?: FileCall;
  /** The same call as later rows read it, which may yet claim its result. */
  readonly #rivals?: readonly ToolUse[];

  /** `matching` are its rows. `followsFiles` says whether to work out what it does to files. */
  constructor(
    readonly name: string,
    matching: readonly ToolRow[],
    input: JsonObject = {},
    followsFiles = false,
  ) {
    const { owner, tool } = matching[0] ?? {};
    const rivals = matching.slice(1).filter((row) => row.tool.claims);
    if (rivals.length > 0) {
      this.#rivals = rivals.map((row) => new ToolUse(name, [row], input, followsFiles));
    }
    this.owner = owner;
    this.tool = tool;
    if (followsFiles) this.files = fileCall(tool, input);
    const subject = tool?.subject?.(input) ??
      string(locatingArguments(Object.entries(input))[0]?.[1]);
    this.subject = clip(this.#withoutSecrets(subject, input), SUBJECT_CHARS);
    if (tool?.called) this.effects = listOf(tool.called(input, this.subject));
  }

  /** The reading of the call that fits its result. */
  answeredBy(text: string): ToolUse {
    return this.#rivals?.find(({ tool }) => tool?.claims?.(text)) ?? this;
  }

  /** A command that writes a credential file has the secret in its own text. */
  #withoutSecrets(subject: string, input: JsonObject): string {
    if (this.files?.credentials !== "writes") return subject;
    if (this.files.only === "edits") return this.files.by ?? subject;
    const files = credentialFilesIn(stringsIn(input).join("\n")).slice(0, 3).join(", ");
    return `[left out, since it ${files ? `names ${files}` : "holds credentials"}]`;
  }

  /** The call in a few words, for a summary to name as the cause of a change. */
  get description(): string {
    const { name, subject, files } = this;
    return files?.by ?? (files?.isCommand ? subject : `${name} ${subject}`);
  }

  hasFailed({ error, text }: Result): boolean {
    return error === true || this.tool?.failed?.test(text) === true;
  }

  /** What the call did to files, given its result. One that the client never ran did nothing. */
  fileMeanings(result: Result, rows: Rows): Meaning[] {
    const owners = this.owner ? [this.owner] : rows.owners;
    const { files } = this;
    if (!files) return [];
    const wasRun = !owners.some(({ notRun }) => notRun?.test(result.text));
    const hasFailed = this.hasFailed(result) || result.running === true;
    const meanings = wasRun ? files.after(result.text, hasFailed) : [];
    if (meanings.length > 0) return meanings;
    const signs = afterNothing(files, result.text);
    // Another client may have a tool of this name, and other words for an edit that worked.
    const mayHaveWorked = !rows.isIdentified && files.only === "edits" && wasRun && !hasFailed &&
      !looksLikeFailure(result.text);
    return signs.length === 0 && mayHaveWorked && files.path ? named([files.path]) : signs;
  }

  /** Whether only the client can have put a note after this output. */
  frames(output: string): boolean {
    const framed = this.tool?.framed ?? false;
    return typeof framed === "function" ? framed(output, this.subject) : framed;
  }
}

/** The call, with what the rows know of it. */
export function readCall(
  call: Call,
  rows: Rows,
  settings: RuleSettings,
  followsFiles: boolean,
): Call {
  const { kind, id, name, input } = call;
  const named = typeof input === "string" ? { text: input } : object(input);
  const use = new ToolUse(name, rows.toolRowsFor(name, named), named, followsFiles);
  const question = use.tool?.asks ? signature(call, 0) : undefined;
  const isChore = use.files?.only && true;
  return { kind, id, name, input, use, question, isChore, signature: lineFor(call, use, settings) };
}

function lineFor(call: Call, use: ToolUse, { cmdMaxChars, workingSet }: RuleSettings): string {
  const isSecret = use.files?.credentials === "writes";
  // The file's view has the new text. The old would be stale, and the new may become so.
  if (use.files?.only === "edits" && (isSecret || workingSet > 0)) {
    return signatureWithoutText(call, cmdMaxChars);
  }
  return isSecret ? `${use.name} ${use.subject}` : signature(call, cmdMaxChars);
}

function fileCall(tool: Tool | undefined, input: JsonObject): FileCall | undefined {
  const known = tool?.files?.(input);
  const call = !tool || known?.lacksCommand ? mayWrite(input) : known;
  const mayHoldKey = call !== undefined && call.only !== "looks";
  return mayHoldKey && stringsIn(input).some(holdsPrivateKey)
    ? { ...call, credentials: "writes" }
    : call;
}
