import { join } from "node:path";
import { home } from "../../base/system/paths.ts";
import { count, type JsonObject, object, string } from "../../base/wire/json.ts";
import { anthropic } from "../../core/dialects/anthropic.ts";
import { blocksOf } from "../../core/dialects/content.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import { BlockLog, type OpenMessage } from "../shared/block_log.ts";
import { instruction, textsOf } from "../shared/marks.ts";
import { recordedUsage } from "../shared/recorded_usage.ts";
import {
  folderIn,
  JSON_LINES,
  type LogFormat,
  type Reader,
  scalar,
  timeOf,
} from "../shared/transcript.ts";

const TYPES =
  /^(?:session|session_info|message|compaction|\w+_change|branch_summary|custom|custom_message|label)$/;

const COMPACTED =
  "The conversation history before this point was compacted into the following summary:";

/** pi keeps only recent entries. Were there no bound, each compaction could copy the whole file. */
const MOST_TIMES_KEPT = 8;

/** pi's session files. */
export const log: LogFormat = {
  name: "pi",
  folders() {
    const root = folderIn("PI_CODING_AGENT_DIR") ?? home(".pi", "agent");
    const path = folderIn("PI_CODING_AGENT_SESSION_DIR") ?? join(root, "sessions");
    return [{ path, names: JSON_LINES }];
  },
  recognises: (line) =>
    (line.type === "session" && "id" in line) ||
    (line.type === "message" && ["role", "timestamp"].every((it) => it in object(line.message))),
  isOwn: (line) => TYPES.test(string(line.type)) || ("type" in line && "parentId" in line),
  open: () => new Session(),
};

/** A line that a compaction may keep. */
interface Entry {
  id: unknown;
  index: number;
  message: unknown;
  timesKept: number;
}

class Session implements Reader {
  #log = new BlockLog("");
  #lastMessageAt = new Map<unknown, OpenMessage | undefined>();
  #entries: Entry[] = [];
  #count = 0;

  add(line: JsonObject): BlockLog[] {
    if (!log.isOwn(line)) return [];
    const ended = line.type === "compaction" ? this.#restart(line) : [];
    let last = line.parentId ? this.#lastMessageAt.get(line.parentId) : undefined;
    if (line.type === "message") {
      const message = object(line.message);
      if (message.role === "user" && last) this.#log.rewindTo(last);
      if (message.role === "assistant") this.#request(line, message);
      last = add(this.#log, message) ?? last;
    }
    this.#lastMessageAt.set(line.id, last);
    this.#entries.push({ id: line.id, index: this.#count++, message: line.message, timesKept: 0 });
    return ended;
  }

  end(): BlockLog[] {
    return [this.#log.finish()];
  }

  #request(line: JsonObject, { model, usage, stopReason, timestamp }: JsonObject): void {
    const reported = recordedUsage(usage, usageOf);
    // pi logs every attempt that the provider refused, and those cost nothing.
    if (stopReason === "error" && !reported.usage?.input && !reported.hasAbsurdCount) return;
    // The oldest logs have no ids.
    const id = scalar(line.id) + scalar(timestamp || undefined);
    this.#log.request({ ...reported, id, model: string(model), time: timeOf(line.timestamp) });
  }

  #restart({ summary, firstKeptEntryIndex, firstKeptEntryId }: JsonObject): BlockLog[] {
    const ended = this.end();
    this.#log = new BlockLog("");
    this.#lastMessageAt.clear();
    this.#log.user(blocksOf(`${COMPACTED}\n\n<summary>\n${string(summary)}\n</summary>`));
    const firstKept = count(firstKeptEntryIndex) ??
      this.#entries.find(({ id }) => id === firstKeptEntryId)?.index ?? this.#count;
    this.#entries = this.#entries.filter(({ index, timesKept }) =>
      index >= firstKept && timesKept < MOST_TIMES_KEPT
    );
    for (const entry of this.#entries) {
      entry.timesKept++;
      add(this.#log, object(entry.message));
    }
    return ended;
  }
}

function add(log: BlockLog, message: JsonObject): OpenMessage | undefined {
  const content = blocksOf(message.content).map(block);
  switch (message.role) {
    case "user": {
      const typed = log.user(content);
      log.mark(typed, textsOf(message).map(instruction));
      return typed;
    }
    case "toolResult":
      return log.user([
        {
          type: "tool_result",
          tool_use_id: message.toolCallId,
          content,
          is_error: message.isError,
        },
      ]);
    case "bashExecution":
      return message.excludeFromContext ? undefined : log.user(blocksOf(shellText(message)));
    case "assistant": {
      // An aborted reply can be empty. It was a request, but it is no message.
      if (content.length === 0) return undefined;
      const reply: OpenMessage = { role: "assistant", content };
      log.push(reply);
      return reply;
    }
  }
}

/** A command that the user ran with `!`, as pi words it for the model. */
function shellText(run: JsonObject): string {
  const { command, output, cancelled, exitCode, truncated, fullOutputPath } = run;
  const fence = "```";
  const shown = output ? `${fence}\n${string(output)}\n${fence}` : "(no output)";
  return [
    `Ran \`${string(command)}\`\n${shown}`,
    cancelled ? "(command cancelled)" : exitCode && `Command exited with code ${scalar(exitCode)}`,
    truncated && fullOutputPath && `[Output truncated. Full output: ${string(fullOutputPath)}]`,
  ].filter(Boolean).join("\n\n");
}

function block(part: JsonObject): JsonObject {
  const { type, id, name, data } = part;
  if (type === "toolCall") return { type: "tool_use", id, name, input: part.arguments };
  return type === "image" ? { type, source: { type: "base64", data } } : part;
}

function usageOf({ input, cacheRead, cacheWrite, output }: JsonObject): Usage | undefined {
  return anthropic.usage({
    input_tokens: input,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
    output_tokens: output,
  });
}
