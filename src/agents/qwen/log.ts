// Qwen Code's session files, one for the main agent and one for each subagent. It saves turns in
// Gemini's form, and they are rebuilt as the Chat Completions messages that it sends.

import { join } from "node:path";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import { chat } from "../../core/dialects/chat.ts";
import { gemini } from "../../core/dialects/gemini.ts";
import { type Mark, marksByRole, report, state, todoList } from "../shared/marks.ts";
import { recordedUsage } from "../shared/recorded_usage.ts";
import {
  folderIn,
  JSON_LINES,
  type LogFormat,
  type Reader,
  timeOf,
  Transcript,
} from "../shared/transcript.ts";

const TYPES = /^(?:user|assistant|tool_result|system)$/;
/** The kinds of user line that someone typed. The rest are notifications and scheduled prompts. */
const TYPED = /^(?:mid_turn_user_message)?$/;
const MID_TURN = /^\s*\[User message received during tool execution\]: /;

const isOwn = (line: JsonObject) => TYPES.test(string(line.type)) && "uuid" in line;

/** Qwen Code's session files. */
export const log: LogFormat = {
  name: "Qwen Code",
  folders() {
    const root = folderIn("QWEN_RUNTIME_DIR") ?? folderIn("QWEN_HOME") ?? home(".qwen");
    return [{ path: join(root, "projects"), names: JSON_LINES }];
  },
  logBeside: (path) =>
    path.endsWith(".meta.json") ? path.replace(/meta\.json$/, "jsonl") : undefined,
  recognises: (line) =>
    isOwn(line) && (Array.isArray(object(line.message).parts) || "systemPayload" in line),
  isOwn,
  open: () => new Session(),
};

/** A message, with all that came before it on its branch. */
interface Link {
  message: JsonObject;
  marks: Mark[];
  previous: Link | undefined;
}

class Session implements Reader {
  #transcript = new Transcript(chat);
  #last: Link | undefined;
  /** The history as each line left it. */
  #lastAt = new Map<unknown, Link | undefined>();
  #callArguments = new Map<unknown, JsonObject>();
  #ended: Transcript[] = [];

  add(line: JsonObject): Transcript[] {
    if (!isOwn(line)) return [];
    if (line.type === "system") this.#follow(line);
    // What was said by voice is shown, and not sent.
    else if (line.subtype !== "realtime_message") this.#read(line);
    this.#lastAt.set(line.uuid, this.#last);
    return this.#ended.splice(0);
  }

  end(): Transcript[] {
    return [this.#transcript];
  }

  #read(line: JsonObject): void {
    const parts = objects(object(line.message).parts);
    if (line.type !== "assistant") {
      return this.#addUsers(parts, line.type === "user" && TYPED.test(string(line.subtype)));
    }
    // A subagent's reply is a line with its text and usage, and then a line for each call.
    const open = this.#last?.message;
    const isCallApart = line.isSidechain && !line.usageMetadata && open?.role === "assistant";
    if (isCallApart) {
      open.tool_calls = [...objects(open.tool_calls), ...this.#callsIn(parts)];
      return;
    }
    // Its count of output already includes the thoughts.
    const counts = { ...object(line.usageMetadata), thoughtsTokenCount: 0 };
    this.#transcript.request({
      ...recordedUsage(counts, gemini.usage),
      id: string(line.uuid),
      model: string(line.model),
      time: timeOf(line.timestamp),
    });
    this.#addReply(parts);
  }

  /** Makes the change to the history that a line of bookkeeping stands for, if any. */
  #follow({ subtype, parentUuid, systemPayload }: JsonObject): void {
    const { compressedHistory, history, rawCommand, phase, sentToModel } = object(systemPayload);
    if (subtype === "rewind") this.#goBackTo(this.#lastAt.get(parentUuid));
    else if (subtype === "chat_compression") this.#restartWith(compressedHistory);
    else if (subtype === "agent_bootstrap") this.#restartWith(history);
    else if (subtype === "slash_command" && phase === "result" && !sentToModel) {
      const typed = textIn(objects(this.#transcript.unsent.at(-1)?.content));
      if (typed && typed === rawCommand) this.#goBackTo(this.#last?.previous);
    }
  }

  /** A history with another first message is another conversation. */
  #goBackTo(link: Link | undefined): void {
    const branch = [];
    for (let it = link; it; it = it.previous) branch.push(it);
    branch.reverse();
    const { messages } = this.#transcript;
    const isPrefix = link && messages[branch.length - 1] === link.message;
    this.#last = link;
    if (isPrefix) return this.#transcript.rewind(branch.length);
    this.#ended.push(this.#transcript);
    this.#transcript = new Transcript(chat);
    for (const restored of branch) this.#show(restored);
  }

  #restartWith(turns: unknown): void {
    if (!Array.isArray(turns)) return;
    this.#goBackTo(undefined);
    for (const { role, parts } of objects(turns)) {
      if (role === "model") this.#addReply(objects(parts));
      else this.#addUsers(objects(parts), false);
    }
  }

  #addReply(parts: JsonObject[]): void {
    const thinking = textIn(parts.filter(({ thought }) => thought));
    const calls = this.#callsIn(parts);
    this.#push({
      role: "assistant",
      content: textIn(parts.filter(({ thought }) => !thought)),
      ...(thinking && { reasoning_content: thinking }),
      ...(calls.length > 0 && { tool_calls: calls }),
    });
  }

  #callsIn(parts: JsonObject[]): JsonObject[] {
    return objects(parts.map(({ functionCall }) => functionCall)).map(({ id, name, args }) => {
      this.#callArguments.set(id, object(args));
      return { id, type: "function", function: { name, arguments: JSON.stringify(args ?? {}) } };
    });
  }

  #addUsers(parts: JsonObject[], isTyped: boolean): void {
    for (const { id, name, response } of objects(parts.map((it) => it.functionResponse))) {
      const { output, error } = object(response);
      const content = string(output ?? error) || JSON.stringify(response ?? "");
      const marks = marksOfResult(name, this.#callArguments.get(id) ?? {}, string(output));
      this.#push({ role: "tool", tool_call_id: id, content }, marks);
    }
    const content = parts.flatMap(blockOf);
    if (content.length === 0) return;
    const words = content.map(({ text }) => ({ text: string(text).replace(MID_TURN, "") }));
    const marks = isTyped ? marksByRole({ role: "user", content: words }, false) : [];
    this.#push({ role: "user", content }, marks);
  }

  #push(message: JsonObject, marks: Mark[] = []): void {
    this.#last = { message, marks, previous: this.#last };
    this.#show(this.#last);
  }

  #show({ message, marks }: Link): void {
    this.#transcript.messages.push(message);
    this.#transcript.mark(message, marks);
  }
}

function textIn(parts: JsonObject[]): string {
  return parts.map(({ text }) => string(text)).join("");
}

function blockOf({ text, inlineData }: JsonObject): JsonObject[] {
  if (string(text)) return [{ type: "text", text }];
  const { mimeType, data } = object(inlineData);
  if (!string(mimeType).startsWith("image/")) return [];
  const url = `data:${string(mimeType)};base64,${string(data)}`;
  return [{ type: "image_url", image_url: { url } }];
}

function marksOfResult(tool: unknown, args: JsonObject, output: string): Mark[] {
  if (!output) return [];
  switch (tool) {
    case "todo_write":
      return output.startsWith("Todos have been") ? [todoList(args.todos, "content")] : [];
    case "skill":
      return output.startsWith("Base directory for this skill")
        ? [state(`skill ${string(args.skill)}`, output, { yields: true })]
        : [];
    case "agent":
      return output.startsWith("Background agent launched") ? [] : [report(output)];
    default:
      return [];
  }
}
