import { anthropic } from "../dialects/anthropic.ts";
import { blocksOf, textOf } from "../dialects/content.ts";
import { type JsonObject, object, string } from "../wire/json.ts";
import { BlockLog, type OpenMessage } from "./block_log.ts";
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
  #current = new Map<string, BlockLog>();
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
    const attachment = object(line.attachment);
    if (line.type === "assistant" && model !== "<synthetic>") return this.#reply(line, agent);
    if (line.type === "attachment" && attachment.type === "queued_command") {
      const text = textOf(attachment.prompt);
      return text ? this.#logOf(agent).user(blocksOf(text)) : undefined;
    }
    if (line.type !== "user") return undefined;
    // What the client wrote in the user's name is marked here, and wrapped on the wire.
    const blocks = blocksOf(
      line.isMeta ? `<system-reminder>${textOf(content)}</system-reminder>` : content,
    );
    const log = this.#logOf(agent);
    // Results hang off their own calls, so a fork among those is no rewind.
    const isPrompt = !line.isMeta && !blocks.some(({ type }) => type === "tool_result");
    if (isPrompt && after) log.rewindTo(after);
    // Editing the first prompt starts a second root.
    if (isPrompt && line.parentUuid === null && this.#isLinked) log.rewind(0);
    return log.user(blocks);
  }

  /** One reply is spread over several lines, each of which repeats its usage. */
  #reply(line: JsonObject, agent: string): OpenMessage {
    const { id = line, content, model, usage } = object(line.message);
    let reply = this.#replies.get(id);
    if (!reply) {
      const log = this.#logOf(agent);
      const step = log.request({ model: string(model), time: timeOf(line.timestamp) });
      this.#replies.set(id, reply = { step, message: { role: "assistant", content: [] } });
      log.messages.push(reply.message);
    }
    reply.message.content.push(...blocksOf(content));
    const reported = anthropic.usage(object(usage));
    if (reported && reported.output >= (reply.step.usage?.output ?? 0)) reply.step.usage = reported;
    return reply.message;
  }

  #logOf(agent: string): BlockLog {
    let log = this.#current.get(agent);
    if (!log) {
      this.logs.push(log = new BlockLog(agent && `subagent ${agent}`));
      this.#current.set(agent, log);
    }
    return log;
  }
}
