// The text that a provider was sent, for someone who asks whether the model still has something.

import { decode } from "../../base/wire/bytes.ts";
import { type JsonObject, objects } from "../../base/wire/json.ts";
import { promptField } from "../dialects/system_prompt.ts";
import { asText, type Item, toolsOf } from "./contents.ts";
import type { Send } from "./conversation.ts";
import type { Reading } from "./reading.ts";
import { Rewrite } from "./rewrite.ts";

/** The system prompt, where it is no message, and each tool's definition. */
export function preambleOf(request: Reading): Item[] {
  const { fields } = request.envelope;
  const prompt = promptField(fields)?.join("\n\n");
  const items: Omit<Item, "message" | "part">[] = [
    ...prompt ? [{ kind: "system" as const, label: "System prompt", text: prompt }] : [],
    ...toolsOf(request, fields).map(({ name, definition }) => (
      { kind: "tool" as const, label: name, text: asText(definition) }
    )),
  ];
  return items.map((item, part) => ({ ...item, message: -1, part }));
}

/** The texts of the messages as they went out. Only the rewrite knows of every trim and marker. */
export function textsSent(request: Reading, send: Pick<Send, "decision" | "summary">): string[] {
  const messages = objects(JSON.parse(`[${decode(new Rewrite(request, send).splice())}]`));
  const textsIn = (message: JsonObject) =>
    request.dialect.read(message).parts.flatMap((part) => {
      if (part.kind === "call") return [part.name, asText(part.input)];
      return "text" in part ? part.text ?? [] : [];
    });
  return messages.flatMap(textsIn);
}
