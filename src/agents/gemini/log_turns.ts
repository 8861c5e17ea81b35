// From the messages that Gemini CLI saves to the turns that it sends.

import { count, isObject, type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import { gemini } from "../../core/dialects/gemini.ts";
import { instruction, type Mark, report, state, tagged, todoList } from "../shared/marks.ts";
import { recordedUsage } from "../shared/recorded_usage.ts";
import { timeOf, Transcript } from "../shared/transcript.ts";

/** One request: the first `keep` saved messages of the one before, and then `added`. */
export interface SavedRequest {
  keep: number;
  added: JsonObject[];
  reply: JsonObject;
  lacksARewrite: boolean;
}

type Turn = { role: "user" | "model"; parts: JsonObject[] };

/** How the client's own texts open, where they stand in the user's turn. */
const INJECTED =
  /^(?:<(?:session_context|hook_context|state_snapshot|scratchpad)>|System: |Here is (?:the user's editor context|a summary of changes in the user's editor))/;
const ATTACHED_FILES = "--- Content from referenced files ---";

/** The conversation of these requests. `unsent` follows the last, and starts with its reply. */
export function transcriptOf(requests: readonly SavedRequest[], unsent: JsonObject[]): Transcript {
  const transcript = new Transcript(gemini);
  const history: JsonObject[] = [];
  // Saved messages and turns are not one to one, except that both break at each request.
  const breaks: { saved: number; turns: number }[] = [];
  for (const { keep, added, reply, lacksARewrite } of requests) {
    history.length = keep;
    for (const message of added) history.push(message);
    while ((breaks.at(-1)?.saved ?? 0) > keep) breaks.pop();
    const { saved, turns } = breaks.at(-1) ?? { saved: 0, turns: 0 };
    transcript.rewind(turns);
    addTurns(transcript, history.slice(saved));
    transcript.request({
      ...recordedUsage(reply.tokens, usageOf),
      id: string(reply.id),
      model: string(reply.model),
      time: timeOf(reply.timestamp),
      lacksARewrite,
    });
    breaks.push({ saved: history.length, turns: transcript.messages.length });
  }
  addTurns(transcript, unsent);
  return transcript;
}

/** A message's content is a text, a part, or a list of either. */
export function partsOf(content: unknown): JsonObject[] {
  return [content].flat().filter(Boolean)
    .map((part) => typeof part === "string" ? { text: part } : part).filter(isObject);
}

/** Whether it is what the client's own compaction wrote. */
export function isSummary({ content }: JsonObject): boolean {
  return partsOf(content).some(({ text }) => string(text).includes("</state_snapshot>"));
}

function addTurns(transcript: Transcript, messages: readonly JsonObject[]): void {
  let open: Turn | undefined;
  const add = (role: Turn["role"], parts: JsonObject[], marks: Mark[] = []) => {
    if (parts.length === 0) return;
    if (open?.role !== role) transcript.messages.push(open = { role, parts: [] });
    for (const part of parts) open.parts.push(part);
    transcript.mark(open, marks);
  };

  let calls = new Map<unknown, JsonObject>();
  const addResults = (parts: JsonObject[]) =>
    add("user", parts, parts.flatMap((part) => marksOfResult(part, calls)));
  for (const [at, message] of messages.entries()) {
    if (message.type === "gemini") {
      const parts = replyIn(message);
      add("model", parts);
      calls = new Map(objects(parts.map((part) => part.functionCall)).map((it) => [it.id, it]));
      if (!areResultsSavedApart(messages, at)) addResults(resultsIn(message));
    } else if (holdsResults(message)) addResults(partsOf(message.content));
    else if (message.type === "user") add("user", partsOf(message.content), typedIn(message));
    // A file that a tool read and that could not go in its result.
    else add("user", partsOf(message.content).filter((part) => part.inlineData));
  }
}

/** Thoughts are saved for the screen, and are not sent back. */
function replyIn({ content, toolCalls }: JsonObject): JsonObject[] {
  const parts = partsOf(content);
  if (parts.some((part) => part.functionCall)) return parts;
  const calls = objects(toolCalls).map(({ id, name, args }) => ({ id, name, args }));
  return [...parts, ...calls.map((functionCall) => ({ functionCall }))];
}

/** Whether it is the user's turn that answers calls. */
export function holdsResults({ content }: JsonObject): boolean {
  return partsOf(content).some((part) => part.functionResponse);
}

/** Newer versions save results twice: beside their calls, and as the user message that was sent. */
function areResultsSavedApart(messages: readonly JsonObject[], replyAt: number): boolean {
  for (let at = replyAt + 1; at < messages.length; at++) {
    const message = object(messages[at]);
    if (message.type === "gemini") break;
    if (holdsResults(message)) return true;
  }
  return false;
}

function resultsIn({ toolCalls }: JsonObject): JsonObject[] {
  return objects(toolCalls).flatMap(({ id, name, result }) => {
    const parts = partsOf(result);
    const answers = parts.filter((part) => part.functionResponse);
    if (answers.length === 0) {
      const response = string(result) ? { output: result } : { error: "Operation cancelled." };
      return [{ functionResponse: { id, name, response } }];
    }
    // Some versions save the whole turn beside each of its calls.
    return answers.length === 1
      ? parts
      : answers.filter(({ functionResponse }) => object(functionResponse).id === id);
  });
}

function typedIn(message: JsonObject): Mark[] {
  if (isSummary(message)) return [];
  const texts = partsOf(message.content).map(({ text }) => string(text).trim());
  const filesAt = texts.indexOf(ATTACHED_FILES);
  return texts.slice(0, filesAt < 0 ? undefined : filesAt)
    .filter((text) => text && !INJECTED.test(text)).map(instruction);
}

function marksOfResult(part: JsonObject, calls: ReadonlyMap<unknown, JsonObject>): Mark[] {
  const { id, name, response } = object(part.functionResponse);
  const args = object(calls.get(id)?.args);
  const output = string(object(response).output);
  if (!output) return [];
  switch (name) {
    case "write_todos":
      return [todoList(args.todos, "description")];
    case "activate_skill":
      return [
        state(`skill ${string(args.name)}`, tagged(output, "instructions"), { yields: true }),
      ];
    case "invoke_agent":
      return [report(/\nResult:\n([^]*)/.exec(output)?.[1] ?? "")];
    default:
      return [];
  }
}

/** Its `input` includes what was cached. Thoughts are billed as output. */
function usageOf(tokens: JsonObject): Usage | undefined {
  const input = count(tokens.input);
  if (!input) return undefined;
  const output = (count(tokens.output) ?? 0) + (count(tokens.thoughts) ?? 0);
  return { input, cacheRead: count(tokens.cached) ?? 0, cacheWrite: 0, cacheWriteLong: 0, output };
}
