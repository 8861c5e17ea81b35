// Anthropic's and OpenAI's APIs share one shape for content: a string, or a list of typed blocks.

import { gathered, type JsonObject, objects, parseEmbedded, string } from "../../base/wire/json.ts";
import type { Author, Part } from "../compaction/message.ts";
import { asMedia, inResult } from "./attachment.ts";
import { Canonical, lastMarker, withoutMarkers } from "./canonical.ts";

/** Content as a list of blocks. */
export function blocksOf(content: unknown, textType = "text"): JsonObject[] {
  return typeof content === "string" ? [{ type: textType, text: content }] : objects(content);
}

/** The text blocks of some content, as one text. */
export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  return objects(content).map((block) => string(block.text)).filter(Boolean).join("\n");
}

/** The content with `edit` applied to each text in it. */
export function editText(content: unknown, edit: (text: string) => string): unknown {
  if (typeof content === "string") return edit(content);
  if (!Array.isArray(content)) return content;
  return objects(content).map((block) =>
    typeof block.text === "string" ? { ...block, text: edit(block.text) } : block
  );
}

/** A user message without the text blocks that `isLeftOut` picks, and their JSON characters. */
export function withoutTexts(
  message: JsonObject,
  isLeftOut: (text: string) => boolean,
): { rest: JsonObject; chars: number } {
  const blocks = message.role === "user" ? objects(message.content) : [];
  const goes = ({ text }: JsonObject) => typeof text === "string" && isLeftOut(text);
  if (!blocks.some(goes)) return { rest: message, chars: 0 };
  const content = blocks.filter((block) => !goes(block));
  return { rest: { ...message, content }, chars: new Canonical(blocks.filter(goes)).chars };
}

/** The author of a message with this role. */
export function authorOf(role: unknown): Author {
  if (role === "assistant") return "model";
  return role === "system" || role === "developer" ? "system" : "user";
}

/**
 * The parts of a message. Text is read by its role, and every other block by `readBlock`, which
 * must give one attachment for a block of one of the `mediaTypes`.
 */
export function partsOf(
  message: JsonObject,
  mediaTypes: readonly string[],
  readBlock: (block: JsonObject) => Part[],
): Part[] {
  const author = authorOf(message.role);
  const expires = message.clear_at === "next_user_message";
  return gathered(blocksOf(message.content), (block): Part[] => {
    if (isMedia(block, mediaTypes)) {
      const media = readBlock(block).map(asMedia);
      return author === "model" ? media.map(inResult) : media;
    }
    const text = block.text ?? block.refusal;
    if (typeof text !== "string") return readBlock(block);
    if (author === "model") return [{ kind: "text", text }];
    if (author === "system") return [{ kind: "note", text, role: string(message.role), expires }];
    return [{ kind: "human", text }];
  });
}

/** The blocks that `partsOf` reads as media, without their cache markers. */
export function mediaBlocksOf(message: JsonObject, mediaTypes: readonly string[]): JsonObject[] {
  return objects(message.content).filter((block) => isMedia(block, mediaTypes)).map(withoutMarkers);
}

function isMedia(block: JsonObject, mediaTypes: readonly string[]): boolean {
  return mediaTypes.includes(string(block.type)) &&
    typeof (block.text ?? block.refusal) !== "string";
}

/** The blocks of a tool's output that are not text. */
export function attachmentsOf(content: unknown, readBlock: (block: JsonObject) => Part[]): Part[] {
  return gathered(
    objects(content),
    (block) => typeof block.text === "string" ? [] : readBlock(block).map(inResult),
  );
}

/** Arguments that arrive as JSON text, parsed where the model wrote valid JSON. */
export function parsedArguments(input: unknown): unknown {
  return typeof input === "string" ? parseEmbedded(input) ?? input : input;
}

/** The content with a text block that names it in the place of each block of one of these types. */
export function markAttachments(
  content: unknown,
  types: readonly string[],
  readBlock: (block: JsonObject) => Part[],
  count = Infinity,
  textType = "text",
): unknown {
  let left = count;
  const marked = (block: JsonObject): JsonObject => {
    if (!types.includes(string(block.type))) {
      return Array.isArray(block.content)
        ? { ...block, content: objects(block.content).map(marked) }
        : block;
    }
    const attachment = readBlock(block).find((part) => part.kind === "attachment");
    // A document of plain text is none of those that are counted.
    if (count < Infinity && (!attachment?.tokens || left-- <= 0)) return block;
    const text = `[${attachment?.label} omitted: the request was too large for the model]`;
    return { type: textType, text, ...lastMarker(block) };
  };
  return Array.isArray(content) ? objects(content).map(marked) : content;
}
