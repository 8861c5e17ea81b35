import { anthropic } from "../dialects/anthropic.ts";
import { blocksOf } from "../dialects/content.ts";
import { type JsonObject, object, string } from "../wire/json.ts";
import { BlockLog, type OpenMessage } from "./block_log.ts";
import { remindersFor } from "./claude_code_attachments.ts";
import { ClaudeCodeMarks } from "./claude_code_marks.ts";
import { type Format, type Step, timeOf } from "./transcript.ts";

const TYPES =
  /^(?:user|assistant|system|attachment|progress|summary|file-history-\w+|queue-operation|(?:ai|custom)-title|last-prompt|permission-mode|mode|agent-name|pr-link)$/;

/** Claude Code's session files. */
export const claudeCode: Format = {
  name: "Claude Code",
  recognises: (line) =>
    TYPES.test(string(line.type)) &&
    ["uuid", "leafUuid", "messageId", "sessionId", "message"].some((field) => field in line),

  read(lines, skip) {
    const session = new Session();
    for (const line of lines) {
      if (!TYPES.test(string(line.type))) skip();
      session.add(line);
    }
    return session.logs;
  },
};

class Session {
  readonly logs: BlockLog[] = [];
  /** The conversation that is under way for the main agent and for each subagent. */
  #current = new Map<string, { log: BlockLog; marks: ClaudeCodeMarks }>();
  /** For each line: whose it is, and the last message at or before it. */
  #lines = new Map<unknown, { agent: string; message?: OpenMessage }>();
  #isLinked = false;
  #replies = new Map<unknown, { message: OpenMessage; step: Step }>();

  add(line: JsonObject): void {
    const { uuid, parentUuid, isSidechain, agentId } = line;
    // A resumed session repeats lines.
    if (uuid !== undefined && this.#lines.has(uuid)) return;
    const parent = parentUuid ? this.#lines.get(parentUuid) : undefined;
    this.#isLinked ||= parent !== undefined;
    // Old versions do not name their subagents, so those are told apart by their first line.
    const agent = isSidechain ? string(agentId) || parent?.agent || string(uuid).slice(0, 8) : "";
    if (line.subtype === "compact_boundary") this.#current.delete(agent);
    const message = this.#read(line, agent, parent?.message) ?? parent?.message;
    if (uuid !== undefined) this.#lines.set(uuid, { agent, message });
  }

  #read(line: JsonObject, agent: string, after?: OpenMessage): OpenMessage | undefined {
    const { content, model } = object(line.message);
    if (line.type === "assistant" && model !== "<synthetic>") return this.#reply(line, agent);
    if (line.type === "attachment") return this.#attach(object(line.attachment), agent);
    if (line.type !== "user") return undefined;
    const blocks = blocksOf(content);
    const { log, marks } = this.#conversationOf(agent);
    // Results hang off their own calls, so a fork among those is no rewind.
    const isPrompt = !line.isMeta && !blocks.some(({ type }) => type === "tool_result");
    if (isPrompt && after) log.rewindTo(after);
    // Editing the first prompt starts a second root.
    if (isPrompt && line.parentUuid === null && this.#isLinked) log.rewind(0);
    const message = log.user(blocks);
    log.mark(message, marks.of(line));
    return message;
  }

  /** It gives no message to rewind to, since the next prompt may join the one that it opens. */
  #attach(attachment: JsonObject, agent: string): undefined {
    for (const { text, marks } of remindersFor(attachment)) {
      const { log } = this.#conversationOf(agent);
      log.mark(log.user(blocksOf(`<system-reminder>\n${text}\n</system-reminder>`)), marks);
    }
  }

  /** One reply is spread over several lines, each of which repeats its usage. */
  #reply(line: JsonObject, agent: string): OpenMessage {
    const { id = line, content, model, usage } = object(line.message);
    const { log, marks } = this.#conversationOf(agent);
    marks.noteCalls(blocksOf(content));
    let reply = this.#replies.get(id);
    if (!reply) {
      const step = log.request({ model: string(model), time: timeOf(line.timestamp) });
      this.#replies.set(id, reply = { step, message: { role: "assistant", content: [] } });
      log.messages.push(reply.message);
    }
    reply.message.content.push(...blocksOf(content));
    const reported = anthropic.usage(object(usage));
    if (reported && reported.output >= (reply.step.usage?.output ?? 0)) reply.step.usage = reported;
    return reply.message;
  }

  #conversationOf(agent: string): { log: BlockLog; marks: ClaudeCodeMarks } {
    let current = this.#current.get(agent);
    if (!current) {
      current = { log: new BlockLog(agent && `subagent ${agent}`), marks: new ClaudeCodeMarks() };
      this.logs.push(current.log);
      this.#current.set(agent, current);
    }
    return current;
  }
}
