// Requests as they were sent: one body, or the files that `--debug-dir` writes.

import { MOST_TOKENS, unquoted } from "../../agents/shared/recorded_usage.ts";
import { type DocumentFormat, type Recorded, Transcript } from "../../agents/shared/transcript.ts";
import { count, type JsonObject, objects, string, valueAt } from "../../base/wire/json.ts";
import { CHARS_PER_TOKEN, length } from "../../core/compaction/text.ts";
import { anthropic } from "../../core/dialects/anthropic.ts";
import { Canonical } from "../../core/dialects/canonical.ts";
import { chat } from "../../core/dialects/chat.ts";
import type { Dialect } from "../../core/dialects/dialect.ts";
import { codeAssist, gemini } from "../../core/dialects/gemini.ts";
import { DIALECTS } from "../../core/dialects/mod.ts";
import { responses } from "../../core/dialects/responses.ts";
import { promptOpenings } from "../../core/dialects/system_prompt.ts";
import { miniSweAgent } from "./scaffolds.ts";

const ANTHROPIC_BLOCKS = ["tool_use", "tool_result", "thinking", "image", "document"];
/** A short request with a link to a long document comes nearest. */
const MOST_SCALE = 100_000;

/** A request body in any dialect. Its earlier replies imply the requests before it. */
export const requestBody: DocumentFormat = {
  name: "a request body",
  recognises: (body) =>
    (objects(body.messages ?? body.input).some((it) => "role" in it) &&
      // No API takes a time of saving, so a record with one is an agent's log.
      !("updated_at" in body) && !miniSweAgent.recognises(body)) ||
    Boolean(body.model && string(body.input)) || googlesDialectOf(body) !== undefined,

  read(body) {
    const dialect = body.messages
      ? guessDialect(objects(body.messages), body)
      : googlesDialectOf(body) ?? responses;
    const list = string(body.input)
      ? [{ role: "user", content: body.input }]
      : body.messages ?? valueAt(body, dialect.listPath);
    const transcript = unfolded(dialect, list, { model: string(body.model) }, false);
    const history = string(body.input) ? body.input : list;
    const rest = JSON.stringify(body, (_, value) => value === history ? [] : value);
    const prompt = promptOpenings(dialect, body, () => transcript.messages[0] ?? {});
    return Object.assign(transcript, { fixedTokens: length(rest) / CHARS_PER_TOKEN, prompt });
  },
};

function googlesDialectOf(body: JsonObject): Dialect | undefined {
  return [gemini, codeAssist].find(({ listPath }) =>
    objects(valueAt(body, listPath)).some((turn) => "parts" in turn)
  );
}

/** One file of `--debug-dir`. */
export const debugDump: DocumentFormat = {
  name: "a --debug-dir dump",
  recognises: (dump) => "incoming_messages" in dump,

  read(dump) {
    const messages = objects(dump.incoming_messages);
    const dialect = Object.values(DIALECTS).find(({ name }) => name === dump.dialect) ??
      guessDialect(messages, dump);
    const time = count(dump.t) && Number(dump.t) * 1000;
    const [scale, fixedTokens] = [unquoted(dump.scale ?? 1), unquoted(dump.fixed_tokens ?? 0)];
    const isPossible = scale > 0 && scale <= MOST_SCALE && fixedTokens >= 0 &&
      fixedTokens <= MOST_TOKENS;
    const sizing = isPossible
      ? { scale: dump.scale ? scale : undefined }
      : { hasAbsurdCount: true };
    const recorded = { ...sizing, model: string(dump.model), time };
    const task = new Canonical(messages.find(({ role }) => role === "user")).text;
    return Object.assign(unfolded(dialect, messages, recorded, true), {
      fixedTokens: isPossible ? fixedTokens : 0,
      prompt: promptOpenings(dialect, {}, () => messages[0] ?? {}),
      thread: string(dump.sid) || task,
    });
  },
};

/** Adds the last request of `next` to the conversation that it continues. */
export function continueThread(thread: Transcript, next: Transcript): void {
  const identity = (message: JsonObject) =>
    new Canonical(thread.dialect.identify(message).stable).text;
  const differs = thread.messages.findIndex((message, at) => {
    const other = next.messages[at];
    return !other || identity(other) !== identity(message);
  });
  if (differs >= 0) thread.rewind(differs);
  for (const message of next.messages.slice(thread.messages.length)) thread.messages.push(message);
  thread.request(next.steps.at(-1));
}

function unfolded(
  dialect: Dialect,
  list: unknown,
  recorded: Recorded,
  replied: boolean,
): Transcript {
  const transcript = new Transcript(dialect);
  for (const message of objects(list)) transcript.append(message, recorded);
  const endsInAReply = /^(?:assistant|model)$/.test(string(objects(list).at(-1)?.role));
  if (replied || !endsInAReply) transcript.request(recorded, replied);
  return transcript;
}

function guessDialect(messages: JsonObject[], fields: JsonObject): Dialect {
  if (messages.some(({ parts }) => parts)) return gemini;
  if (messages.some(({ role }) => !role)) return responses;
  if (messages[0]?.role !== "user" || messages.some(({ tool_calls }) => tool_calls)) return chat;
  const blocks = messages.flatMap(({ content }) => objects(content));
  const isAnthropics = "system" in fields || string(fields.model).startsWith("claude") ||
    blocks.some(({ type }) => ANTHROPIC_BLOCKS.includes(string(type)));
  return isAnthropics ? anthropic : chat;
}
