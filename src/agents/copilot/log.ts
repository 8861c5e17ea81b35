// Copilot CLI's event logs. One file has the main agent's events and its subagents', in one form
// for every API. They are rebuilt as Chat Completions messages.

import { join } from "node:path";
import { home } from "../../base/system/paths.ts";
import { count, type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import { chat } from "../../core/dialects/chat.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import { instruction, type Mark, report, state, tagged } from "../shared/marks.ts";
import { recordedUsage } from "../shared/recorded_usage.ts";
import {
  folderIn,
  type LogFormat,
  type Reader,
  type Recorded,
  timeOf,
  Transcript,
} from "../shared/transcript.ts";

/** Beside a log it keeps copies of files, for a rewind. */
const SNAPSHOT = /rewind-file-snapshots\/.+$/;
const ANSWER = /^User (?:selected|responded):\s/;

const isOwn = (line: JsonObject) => /^\w+\.[\w.]+$/.test(string(line.type)) && "data" in line;

/** Copilot CLI's session files. */
export const log: LogFormat = {
  name: "Copilot CLI",
  folders: () => [{
    path: join(folderIn("COPILOT_HOME") ?? home(".copilot"), "session-state"),
    names: /\/events\.jsonl(?:\.gz|\.zst)?$/,
  }],
  logBeside: (path) => SNAPSHOT.test(path) ? path.replace(SNAPSHOT, "events.jsonl") : undefined,
  recognises: (line) => isOwn(line) && "parentId" in line,
  isOwn,
  open: () => new Session(),
};

class Session implements Reader {
  /** By the subagent's id, which is empty for the main agent. */
  #threads = new Map<string, Thread>();
  /** The log has a skill's text only the first time that it is loaded. */
  #skills = new Map<string, string>();

  add(line: JsonObject): Transcript[] {
    if (!isOwn(line)) return [];
    const [id, data] = [string(line.agentId), object(line.data)];
    const thread = this.#threads.getOrInsertComputed(id, () => new Thread(id, this.#skills));
    const summary = line.type === "session.compaction_complete" && string(data.summaryContent);
    if (!summary && line.type !== "session.context_cleared") {
      thread.add(line, data);
      return [];
    }
    const next = new Thread(id, this.#skills);
    if (summary) next.tell(summary);
    this.#threads.set(id, next);
    return [thread.end()];
  }

  end(): Transcript[] {
    return [...this.#threads.values()].map((thread) => thread.end());
  }
}

/** One agent's conversation. */
class Thread {
  #transcript: Transcript;
  #reported: Recorded = {};
  #toolNames = new Map<unknown, string>();
  /** User messages, which wait until the results of a reply's calls are in. */
  #waiting: { content: string; marks: Mark[] }[] = [];

  constructor(part: string, private readonly skills: Map<string, string>) {
    this.#transcript = new Transcript(chat, part);
  }

  add({ type, timestamp }: JsonObject, data: JsonObject): void {
    switch (type) {
      case "user.message":
        return this.#addPrompt(data);
      case "system.notification":
        // Of a folder's rules it saves only the file's name.
        if (string(data.content).startsWith("<system_notification>")) {
          this.tell(string(data.content));
        }
        return;
      case "skill.invoked":
        this.skills.set(`skill-${string(data.name)}`, string(data.content));
        return;
      case "skill.context_delivered_ref":
        return this.#addSkill(data);
      case "session.usage_record":
        this.#reported = recordedUsage(data.usage, usageIn);
        return;
      case "assistant.message":
        return this.#addReply(data, timeOf(timestamp));
      case "tool.execution_complete":
        return this.#addResult(data);
    }
  }

  tell(content: string, marks: Mark[] = []): void {
    if (content) this.#waiting.push({ content, marks });
  }

  end(): Transcript {
    this.#addWaiting();
    return this.#transcript;
  }

  #addPrompt({ content, transformedContent }: JsonObject): void {
    const sent = string(transformedContent) || string(content);
    const mode = tagged(sent, "mode_changed_notice");
    const typed = string(content).trim();
    this.tell(sent, [...mode ? [state("mode", mode)] : [], ...typed ? [instruction(typed)] : []]);
  }

  #addSkill({ source, prefix, suffix }: JsonObject): void {
    const text = this.skills.get(string(source)) ?? "";
    const mark = state(string(source), text, { yields: true });
    this.tell(string(prefix) + text + string(suffix), [mark]);
  }

  #addReply(data: JsonObject, time?: number): void {
    const { messageId, model, content, reasoningText, toolRequests } = data;
    this.#addWaiting();
    // A reply with no model is the client's own call for a background task's result.
    if (model) {
      this.#transcript.request({
        ...this.#reported,
        id: string(messageId),
        model: string(model),
        time,
      });
    }
    this.#reported = {};
    const calls = objects(toolRequests).map(({ toolCallId: id, name, arguments: input }) => {
      this.#toolNames.set(id, string(name));
      const named = typeof input === "string" ? { text: input } : input ?? {};
      return { id, type: "function", function: { name, arguments: JSON.stringify(named) } };
    });
    this.#push({
      role: "assistant",
      content: string(content),
      ...(string(reasoningText) && { reasoning_content: reasoningText }),
      ...(calls.length > 0 && { tool_calls: calls }),
    });
  }

  #addResult({ toolCallId, result, error }: JsonObject): void {
    const name = this.#toolNames.get(toolCallId);
    // The user ran it, and not the model.
    if (name === undefined) return;
    const output = string(object(result).content);
    const content = output || string(object(error).message);
    this.#push({ role: "tool", tool_call_id: toolCallId, content }, marksOfResult(name, output));
  }

  #addWaiting(): void {
    for (const { content, marks } of this.#waiting.splice(0)) {
      this.#push({ role: "user", content }, marks);
    }
  }

  #push(message: JsonObject, marks: Mark[] = []): void {
    this.#transcript.messages.push(message);
    this.#transcript.mark(message, marks);
  }
}

function usageIn(usage: JsonObject): Usage | undefined {
  const input = count(usage.inputTokens);
  if (!input) return undefined;
  return {
    input,
    cacheRead: count(usage.cacheReadTokens) ?? 0,
    cacheWrite: count(usage.cacheWriteTokens) ?? 0,
    cacheWriteLong: 0,
    output: count(usage.outputTokens) ?? 0,
  };
}

function marksOfResult(tool: string, output: string): Mark[] {
  if (tool === "ask_user" && ANSWER.test(output)) return [instruction(output.replace(ANSWER, ""))];
  const isReport = tool === "task"
    ? output !== "" && !output.startsWith("Agent started in background")
    : tool === "read_agent" && /^Agent (?:is idle|completed)/.test(output);
  return isReport ? [report(output)] : [];
}
