// What `opencode export` prints. opencode talks to any provider, so its sessions are rebuilt as Chat
// Completions, where the model's name decides the rules of the cache.

import { count, type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import { chat } from "../../core/dialects/chat.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import { instruction, type Mark, report, state, tagged, todoList } from "../shared/marks.ts";
import { recordedUsage } from "../shared/recorded_usage.ts";
import { RewritePace } from "../shared/rewrite_pace.ts";
import { type LogFormat, type Recorded, type Step, Transcript } from "../shared/transcript.ts";

/** Parts that opencode sends as fixed words. */
const WORDING = new Map<unknown, string>([
  ["compaction", "What did we do so far?"],
  ["subtask", "The following tool was executed by the user"],
]);

/** One message of an export. A reply holds its calls' results too. */
interface Exported {
  info: JsonObject;
  parts: JsonObject[];
}

const CLEARED = "[Old tool result content cleared]";

/** A conversation whose old results opencode clears, each at the time that the export gives. */
class PrunedTranscript extends Transcript {
  /** The results that are still whole, the next to be cleared last. */
  #toClear: { at: number; time: number }[] = [];
  #due: number[] = [];
  #pace = new RewritePace();

  constructor() {
    super(chat);
  }

  /** Notes that its newest message is a result that was cleared at `time`. */
  clearsAt(time: number): void {
    const place = this.#toClear.findLastIndex((other) => other.time >= time) + 1;
    this.#toClear.splice(place, 0, { at: this.messages.length - 1, time });
  }

  override request(recorded: Recorded = {}, replied = true): Step {
    const now = recorded.time ?? 0;
    const stillWhole = this.#toClear.findLastIndex(({ time }) => time > now) + 1;
    for (const { at } of this.#toClear.splice(stillWhole)) this.#due.push(at);
    if (this.#pace.allows(this.#due.length > 0, this.messages.length)) this.#clear();
    return super.request({ ...recorded, lacksARewrite: this.#due.length > 0 }, replied);
  }

  #clear(): void {
    const due = new Set(this.#due.splice(0).sort((a, b) => a - b));
    const [first = this.messages.length] = due;
    const resent = this.messages.slice(first);
    this.rewind(first);
    for (const it of resent) {
      this.messages.push(due.has(this.messages.length) ? { ...it, content: CLEARED } : it);
    }
  }
}

/** An export is one record, which holds a conversation for each of opencode's own compactions. */
export const log: LogFormat = {
  name: "opencode",
  recognises: isExport,
  isOwn: isExport,
  open: () => ({ add: (record) => isExport(record) ? conversationsIn(record) : [], end: () => [] }),
};

function isExport({ info, messages }: JsonObject): boolean {
  if (!Array.isArray(messages)) return false;
  return string(object(info).id).startsWith("ses_") || "role" in object(object(messages[0]).info);
}

function conversationsIn(record: JsonObject): Transcript[] {
  const ended = [];
  let transcript = new PrunedTranscript();
  let history: Exported[] = [];
  for (const { info, parts } of objects(record.messages)) {
    const message = { info: object(info), parts: objects(parts) };
    // The request for a summary is no step of the task. A user message's `summary` is its diffs.
    if (message.info.summary !== true) {
      add(transcript, message, true);
      history.push(message);
    } else if (message.info.finish && !message.info.error) {
      ended.push(transcript);
      transcript = new PrunedTranscript();
      history = afterCompaction(history, message);
      for (const kept of history) add(transcript, kept, false);
    }
  }
  return [...ended, transcript];
}

/** The request to compact, its summary, and the recent messages that newer versions keep. */
function afterCompaction(history: readonly Exported[], summary: Exported): Exported[] {
  const askedAt = history.findLastIndex(({ info }) => info.id === summary.info.parentID);
  const asked = history[askedAt];
  if (!asked) return [summary];
  const tailId = asked.parts.find(({ type }) => type === "compaction")?.tail_start_id;
  const tailAt = tailId ? history.findIndex(({ info }) => info.id === tailId) : -1;
  return [asked, summary, ...tailAt < 0 ? [] : history.slice(tailAt, askedAt)];
}

/** `isNew` is false for a message that a compaction kept, whose request is already counted. */
function add(transcript: PrunedTranscript, { info, parts }: Exported, isNew: boolean): void {
  if (info.role === "user") return addUsers(transcript, parts);
  if (info.role !== "assistant") return;
  const steps = stepsIn(parts);
  for (const step of steps) {
    const ending = step.find(({ type }) => type === "step-finish");
    const tokens = ending?.tokens ?? (steps.length === 1 ? info.tokens : undefined);
    const reported = recordedUsage(tokens, usageOf);
    const hasReply = step.some(({ type }) => type === "text" || type === "tool");
    if (isNew && (hasReply || reported.usage)) {
      const time = count(object(info.time).created);
      // A fork gives its messages new ids, and keeps their times and the ids of their calls.
      const id = time ? `${time} ${step.map(({ callID }) => string(callID)).join("")}` : undefined;
      transcript.request({ ...reported, id, model: string(info.modelID), time });
    }
    // Of the replies that failed, opencode sends back only those that the user stopped.
    const isSentBack = !info.error || object(info.error).name === "MessageAbortedError";
    if (hasReply && isSentBack) addReply(transcript, step);
  }
}

/** Older versions put all the steps of a turn in one message. */
function stepsIn(parts: readonly JsonObject[]): JsonObject[][] {
  const steps: JsonObject[][] = [];
  for (const part of parts) {
    if (part.type === "step-start" || steps.length === 0) steps.push([]);
    steps.at(-1)?.push(part);
  }
  return steps;
}

function addUsers(transcript: Transcript, parts: readonly JsonObject[]): void {
  const sent = parts.filter(({ ignored }) => !ignored);
  const content = sent.flatMap((part) => {
    if (part.type === "file") return attachment(part);
    const text = part.type === "text" ? string(part.text) : WORDING.get(part.type);
    return text ? [{ type: "text", text }] : [];
  });
  if (content.length === 0) return;
  const message = { role: "user", content };
  const typed = sent.filter(({ type, synthetic }) => type === "text" && !synthetic);
  transcript.messages.push(message);
  transcript.mark(message, typed.map(({ text }) => instruction(string(text))));
}

/** A text file or a folder is already there, as text parts of its own. */
function attachment({ mime, url }: JsonObject): JsonObject[] {
  if (string(mime).startsWith("image/")) return [{ type: "image_url", image_url: { url } }];
  return mime === "application/pdf" ? [{ type: "file", file: { file_data: url } }] : [];
}

function addReply(transcript: PrunedTranscript, parts: readonly JsonObject[]): void {
  const ofType = (wanted: string) => parts.filter(({ type }) => type === wanted);
  const joined = (type: string) => ofType(type).map(({ text }) => string(text)).join("\n");
  const calls = ofType("tool");
  transcript.messages.push({
    role: "assistant",
    content: joined("text"),
    reasoning_content: joined("reasoning") || undefined,
    tool_calls: calls.length === 0 ? undefined : calls.map(({ callID, tool, state }) => ({
      id: callID,
      type: "function",
      function: { name: tool, arguments: JSON.stringify(object(object(state).input)) },
    })),
  });
  for (const call of calls) {
    const outcome = object(call.state);
    const text = string(outcome.output ?? outcome.error ?? "[Tool execution was interrupted]");
    const files = objects(outcome.attachments).flatMap(attachment);
    const content = files.length > 0 ? [{ type: "text", text }, ...files] : text;
    const result = { role: "tool", tool_call_id: call.callID, content };
    transcript.messages.push(result);
    const clearedAt = count(object(outcome.time).compacted);
    if (clearedAt) transcript.clearsAt(clearedAt);
    if (outcome.status === "completed") {
      transcript.mark(result, marksOf(call.tool, object(outcome.input), text));
    }
  }
}

function marksOf(tool: unknown, input: JsonObject, output: string): Mark[] {
  switch (tool) {
    case "todowrite":
      return [todoList(input.todos, "content")];
    case "skill":
      return [state(`skill ${string(input.name)}`, output, { yields: true })];
    case "task":
      return [report(tagged(output, "task_result"))];
    default:
      return [];
  }
}

/** Its `input` leaves out the cache. Only some versions' `output` includes the reasoning. */
function usageOf(tokens: JsonObject): Usage | undefined {
  const cacheRead = count(object(tokens.cache).read) ?? 0;
  const cacheWrite = count(object(tokens.cache).write) ?? 0;
  const input = (count(tokens.input) ?? 0) + cacheRead + cacheWrite;
  const output = Math.max(count(tokens.output) ?? 0, (count(tokens.total) ?? 0) - input);
  return input > 0 ? { input, cacheRead, cacheWrite, cacheWriteLong: 0, output } : undefined;
}
