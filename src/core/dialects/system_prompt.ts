import { type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import type { Dialect } from "./dialect.ts";

const OPENING_CHARS = 200;
const MOST_BLOCKS = 8;

/** How each block of a request's system prompt opens. It is a field, or else the first message. */
export function promptOpenings(
  dialect: Dialect,
  fields: JsonObject,
  firstMessage: () => JsonObject,
): string[] {
  const texts = promptField(fields) ?? systemTexts(dialect, firstMessage());
  return texts.slice(0, MOST_BLOCKS).map((text) => text.slice(0, OPENING_CHARS).trimStart());
}

/** The blocks of the system prompt, if the request has it as a field. */
export function promptField(fields: JsonObject): string[] | undefined {
  const instruction = fields.systemInstruction ?? object(fields.request).systemInstruction;
  const prompt = fields.system ?? fields.instructions ?? object(instruction).parts;
  return prompt ? textsIn(prompt) : undefined;
}

function textsIn(prompt: unknown): string[] {
  return typeof prompt === "string" ? [prompt] : objects(prompt).map(({ text }) => string(text));
}

function systemTexts(dialect: Dialect, message: JsonObject): string[] {
  const { author, parts } = dialect.read(message);
  return author === "system" ? parts.flatMap((it) => it.kind === "note" ? [it.text] : []) : [];
}
