import { anthropic } from "../dialects/anthropic.ts";
import { blocksOf } from "../dialects/content.ts";
import { count, type JsonObject, object, string } from "../wire/json.ts";
import { BlockLog, type OpenMessage } from "./block_log.ts";
import { instruction, textsOf } from "./marks.ts";
import { type Format, timeOf } from "./transcript.ts";

const TYPES =
  /^(?:session|session_info|message|compaction|\w+_change|branch_summary|custom|custom_message|label)$/;

const COMPACTED =
  "The conversation history before this point was compacted into the following summary:";

/** pi's session files. */
export const pi: Format = {
  name: "pi",
  recognises: (line) =>
    (line.type === "session" && "id" in line) ||
    (line.type === "message" && "role" in object(line.message)),

  read(lines, skip) {
    let log = new BlockLog("");
    const logs = [log];
    const known = lines.filter(({ type }) => TYPES.test(string(type)) || skip());
    const lastMessageAt = new Map<unknown, OpenMessage | undefined>();
    for (const [at, line] of known.entries()) {
      let last = line.parentId ? lastMessageAt.get(line.parentId) : undefined;
      if (line.type === "message") {
        const message = object(line.message);
        if (message.role === "user" && last) log.rewindTo(last);
        if (message.role === "assistant") {
          log.request({ ...recorded(message), time: timeOf(line.timestamp) });
        }
        last = add(log, message) ?? last;
      } else if (line.type === "compaction") {
        logs.push(log = new BlockLog(""));
        log.user(blocksOf(`${COMPACTED}\n\n<summary>\n${string(line.summary)}\n</summary>`));
        const firstKept = count(line.firstKeptEntryIndex) ??
          known.findIndex(({ id }) => id === line.firstKeptEntryId);
        for (const kept of known.slice(firstKept, at)) add(log, object(kept.message));
      }
      lastMessageAt.set(line.id, last);
    }
    return logs;
  },
};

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
      log.messages.push(reply);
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
    cancelled ? "(command cancelled)" : exitCode && `Command exited with code ${exitCode}`,
    truncated && fullOutputPath && `[Output truncated. Full output: ${fullOutputPath}]`,
  ].filter(Boolean).join("\n\n");
}

function block(part: JsonObject): JsonObject {
  const { type, id, name, data } = part;
  if (type === "toolCall") return { type: "tool_use", id, name, input: part.arguments };
  return type === "image" ? { type, source: { type: "base64", data } } : part;
}

function recorded({ model, usage: reported }: JsonObject) {
  const { input, cacheRead, cacheWrite, output } = object(reported);
  const usage = anthropic.usage({
    input_tokens: input,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
    output_tokens: output,
  });
  return { model: string(model), usage };
}
