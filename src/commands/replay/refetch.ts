// The turn in which an agent fetches again what it no longer has.

import type { JsonObject } from "../../base/wire/json.ts";
import type { Call } from "../../core/compaction/message.ts";
import type { Dialect } from "../../core/dialects/dialect.ts";
import { type MessageText, unwrapped } from "./message_text.ts";
import { anchorsIn, type Need } from "./needs.ts";

/** A call, and what it returns. */
export interface Fetch extends Pick<Call, "name" | "input"> {
  text: string;
}

const CHARS_AROUND_A_NAME = 2000;
/** Other calls, such as an edit or a question to the user, are not made again to see their result. */
const LOOKS_THINGS_UP = /read|view|grep|glob|search|fetch|bash|shell|exec/i;

/** The whole result that held a line of the file at `path`. `recorded` is the history so far. */
export function fetchAnchor(
  dialect: Dialect,
  recorded: readonly MessageText[],
  anchor: Need,
  path: string | undefined,
): Fetch {
  return lookUpThatHeld(recorded, anchor) ??
    { ...readingOf(dialect, path), text: textThatHeld(recorded, anchor) };
}

/** The text around a name. */
export function fetchName(dialect: Dialect, recorded: readonly MessageText[], name: Need): Fetch {
  const { text, ...call } = lookUpThatHeld(recorded, name) ??
    { ...commandOf(dialect, "grep -r ."), text: textThatHeld(recorded, name) };
  const start = Math.max(0, text.indexOf(name.text) - CHARS_AROUND_A_NAME / 2);
  return { ...call, text: text.slice(start, start + CHARS_AROUND_A_NAME).toWellFormed() };
}

/** The newest call that can be repeated and whose result held the text. */
function lookUpThatHeld(recorded: readonly MessageText[], need: Need): Fetch | undefined {
  const holds = (text: string) => text.includes(need.text);
  for (let at = need.heldAt; at >= 0; at--) {
    for (const result of recorded[at]?.results ?? []) {
      const text = holds(result.text) ? result.text : unwrapped(result.text).find(holds);
      if (text === undefined) continue;
      const call = callBefore(recorded, at, result.id);
      if (call && LOOKS_THINGS_UP.test(call.name) && anchorsIn(call.input).length === 0) {
        return { name: call.name, input: call.input, text };
      }
    }
  }
  return undefined;
}

function callBefore(recorded: readonly MessageText[], end: number, id: string): Call | undefined {
  for (let at = end; at >= 0; at--) {
    const call = recorded[at]?.calls.find((it) => it.id === id);
    if (call) return call;
  }
  return undefined;
}

function textThatHeld(recorded: readonly MessageText[], { text, heldAt }: Need): string {
  return recorded[heldAt]?.all.find((it) => it.includes(text)) ?? text;
}

/** For text that no call had fetched, such as what the agent wrote itself. */
function readingOf(dialect: Dialect, path = "file"): Omit<Fetch, "text"> {
  if (dialect.provider === "google") return { name: "read_file", input: { file_path: path } };
  return dialect.provider === "anthropic"
    ? { name: "Read", input: { file_path: path } }
    : commandOf(dialect, `cat ${path}`);
}

function commandOf(dialect: Dialect, command: string): Omit<Fetch, "text"> {
  if (dialect.provider === "google") return { name: "run_shell_command", input: { command } };
  return dialect.name === "openai-responses"
    ? { name: "exec_command", input: { cmd: command } }
    : { name: "Bash", input: { command } };
}

/** A reply that makes the calls, and then their results. Each call's id starts with `idPrefix`. */
export function turnOf(
  dialect: Dialect,
  fetches: readonly Fetch[],
  idPrefix: string,
): JsonObject[] {
  const calls = fetches.map((fetch, index) => ({ ...fetch, id: `${idPrefix}_${index}` }));
  const argumentsOf = (input: unknown) => typeof input === "string" ? input : JSON.stringify(input);
  switch (dialect.name) {
    case "anthropic":
    case "bedrock":
      return [{
        role: "assistant",
        content: calls.map(({ id, name, input }) => ({ type: "tool_use", id, name, input })),
      }, {
        role: "user",
        content: calls.map(({ id, text }) => ({
          type: "tool_result",
          tool_use_id: id,
          content: text,
        })),
      }];
    case "openai-responses":
      return [
        ...calls.map(({ id, name, input }) =>
          typeof input === "string"
            ? { type: "custom_tool_call", call_id: id, name, input }
            : { type: "function_call", call_id: id, name, arguments: argumentsOf(input) }
        ),
        ...calls.map(({ id, input, text }) => ({
          type: typeof input === "string" ? "custom_tool_call_output" : "function_call_output",
          call_id: id,
          output: text,
        })),
      ];
    case "gemini":
    case "code-assist":
      return [{
        role: "model",
        parts: calls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } })),
      }, {
        role: "user",
        parts: calls.map(({ id, name, text }) => ({
          functionResponse: { id, name, response: { output: text } },
        })),
      }];
    default:
      return [{
        role: "assistant",
        content: null,
        tool_calls: calls.map(({ id, name, input }) => ({
          id,
          type: "function",
          function: { name, arguments: argumentsOf(input) },
        })),
      }, ...calls.map(({ id, text }) => ({ role: "tool", tool_call_id: id, content: text }))];
  }
}
