// Cline 3 saves each conversation as one JSON file, in Anthropic's form whatever the provider.

import { join } from "node:path";
import { home } from "../../base/system/paths.ts";
import {
  count,
  type JsonObject,
  object,
  objects,
  parseEmbedded,
  string,
} from "../../base/wire/json.ts";
import { anthropic } from "../../core/dialects/anthropic.ts";
import { blocksOf } from "../../core/dialects/content.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import { BlockLog } from "../shared/block_log.ts";
import { instruction, type Mark, report, state, tagged } from "../shared/marks.ts";
import { recordedUsage } from "../shared/recorded_usage.ts";
import { folderIn, type LogFormat, type Recorded } from "../shared/transcript.ts";

/** Cline sends no more of a text in a result than this many characters, though it saves it all. */
const MOST_SENT = { read: 50_000, other: 8_000 };

export const log: LogFormat = {
  name: "Cline",
  folders() {
    const data = folderIn("CLINE_DATA_DIR") ??
      join(folderIn("CLINE_DIR") ?? home(".cline"), "data");
    const path = folderIn("CLINE_SESSION_DATA_DIR") ?? join(data, "sessions");
    return [{ path, names: /\.messages\.json$/ }];
  },
  recognises: isConversation,
  isOwn: isConversation,
  // Beside each conversation is a file about its session, with the same stem.
  logBeside: (path) =>
    /(?<!\.messages)\.json$/.test(path) ? path.replace(/json$/, "messages.json") : undefined,
  open: () => ({ add: (record) => isConversation(record) ? [read(record)] : [], end: () => [] }),
};

function isConversation(record: JsonObject): boolean {
  return Array.isArray(record.messages) &&
    ["version", "updated_at", "agent", "sessionId"].every((key) => key in record);
}

function read(record: JsonObject): BlockLog {
  const conversation = new BlockLog("");
  for (const message of objects(record.messages)) {
    const blocks = blocksOf(message.content);
    if (message.role === "assistant") {
      conversation.request(recorded(message));
      if (blocks.length > 0) conversation.push({ role: "assistant", content: blocks });
    } else {
      conversation.mark(conversation.user(blocks.map(asSent)), blocks.flatMap(marksIn));
    }
  }
  return conversation.finish();
}

function recorded({ id, modelInfo, metrics, ts }: JsonObject): Recorded {
  const model = string(object(modelInfo).id);
  return { ...recordedUsage(metrics, usageOf), id: string(id), model, time: count(ts) };
}

function usageOf(counts: JsonObject): Usage | undefined {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = counts;
  const cached = (count(cacheReadTokens) ?? 0) + (count(cacheWriteTokens) ?? 0);
  const input = count(inputTokens);
  return input === undefined ? undefined : anthropic.usage({
    input_tokens: Math.max(0, input - cached),
    cache_read_input_tokens: cacheReadTokens,
    cache_creation_input_tokens: cacheWriteTokens,
    output_tokens: outputTokens,
  });
}

function asSent(block: JsonObject): JsonObject {
  const { type, tool_use_id, name, content, is_error } = block;
  if (type === "text") return { type, text: typedIn(block) || string(block.text) };
  if (type === "image") return { type, source: { type: "base64", data: block.data } };
  if (type === "file") return { type: "text", text: string(content) };
  if (type !== "tool_result") return block;
  const most = name === "read_files" ? MOST_SENT.read : MOST_SENT.other;
  const text = typeof content === "string"
    ? shortened(content, most)
    : JSON.stringify(content ?? "", (_key, value) =>
      typeof value === "string" ? shortened(value, most) : value);
  return { type, tool_use_id, content: text, is_error };
}

function shortened(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most / 2)}\n…\n${text.slice(-most / 2)}`;
}

/** The log has a tag around what the user typed, and around nothing else. */
function typedIn({ text }: JsonObject): string {
  return /^<user_input\b[^>]*>(.*)<\/user_input>$/s.exec(string(text))?.[1] ?? "";
}

function marksIn(block: JsonObject): Mark[] {
  const typed = typedIn(block).replace(/^<mode_notice>[^<]*<\/mode_notice>/, "").trim();
  if (typed) return [instruction(typed)];
  const result = block.type === "tool_result" && !block.is_error ? string(block.content) : "";
  if (!result) return [];
  const text = shortened(result, MOST_SENT.other) === result ? result : "";
  const skill = tagged(text, "command-name");
  const found = string(object(parseEmbedded(text)).text);
  if (block.name === "ask_question" && text) return [instruction(text)];
  if (block.name === "skills" && skill) return [state(`skill ${skill}`, text, { yields: true })];
  return block.name === "spawn_agent" && found ? [report(found)] : [];
}
