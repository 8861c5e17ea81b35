import { join } from "node:path";
import { home } from "../../base/system/paths.ts";
import { type JsonObject, object, string } from "../../base/wire/json.ts";
import { anthropic } from "../../core/dialects/anthropic.ts";
import { blocksOf } from "../../core/dialects/content.ts";
import { BlockLog, type OpenMessage } from "../shared/block_log.ts";
import { recordedUsage } from "../shared/recorded_usage.ts";
import {
  folderIn,
  JSON_LINES,
  type LogFormat,
  type Reader,
  type Step,
  timeOf,
} from "../shared/transcript.ts";
import { remindersFor } from "./log_attachments.ts";
import { ClaudeCodeMarks } from "./log_marks.ts";

const TYPES =
  /^(?:user|assistant|system|attachment|progress|summary|file-history-\w+|queue-operation|(?:ai|custom)-title|last-prompt|permission-mode|mode|agent-name|pr-link|bridge-session)$/;
const ID_FIELDS = ["uuid", "leafUuid", "messageId", "sessionId"];
/** Lines that may come before the first message and that no other agent writes: a type and a field. */
const OWN_LINES = [
  ["attachment", "attachment"],
  ["summary", "leafUuid"],
  ["file-history-snapshot", "messageId"],
  ["queue-operation", "operation"],
] as const;

/** Other agents have copied its types and ids, so only a message in Anthropic's form tells. */
function isMessage({ type, message }: JsonObject): boolean {
  const { role, content } = object(message);
  const hasContent = typeof content === "string" || Array.isArray(content);
  return (type === "user" || type === "assistant") && (role ?? type) === type && hasContent;
}

/** Claude Code's session files. */
export const log: LogFormat = {
  name: "Claude Code",
  folders() {
    const root = folderIn("CLAUDE_CONFIG_DIR") ?? home(".claude");
    return [{ path: join(root, "projects"), names: JSON_LINES }];
  },
  recognises: (line) =>
    isMessage(line) || OWN_LINES.some(([type, field]) => line.type === type && field in line),
  isOwn: (line) =>
    TYPES.test(string(line.type)) ||
    ("type" in line && [...ID_FIELDS, "agentId", "timestamp"].some((field) => field in line)),
  open: () => new Session(),
};

/** One agent's history since its last compaction. */
interface Conversation {
  log: BlockLog;
  marks: ClaudeCodeMarks;
  /** For each line, the last message at or before it. */
  lastMessageAt: Map<unknown, OpenMessage>;
  replyIds: string[];
}

class Session implements Reader {
  /** The conversation that is under way for the main agent and for each subagent. */
  #current = new Map<string, Conversation>();
  /** Whose each line is. */
  #agents = new Map<string, string>();
  #isLinked = false;
  /** Only the id is left of a reply whose conversation has ended. */
  #replies = new Map<string, { message: OpenMessage; step: Step } | "ended">();

  add(line: JsonObject): BlockLog[] {
    const { parentUuid, isSidechain, agentId } = line;
    const uuid = string(line.uuid);
    // A resumed session repeats lines.
    if (this.#agents.has(uuid)) return [];
    const parentsAgent = this.#agents.get(string(parentUuid));
    this.#isLinked ||= parentsAgent !== undefined;
    // Old versions do not name their subagents, so those are told apart by their first line.
    const agent = isSidechain ? string(agentId) || parentsAgent || uuid.slice(0, 8) : "";
    const ended = line.subtype === "compact_boundary" ? this.#finish(agent) : [];
    const after = this.#current.get(agent)?.lastMessageAt.get(parentUuid);
    const message = this.#read(line, agent, after) ?? after;
    if (uuid) this.#agents.set(uuid, agent);
    if (uuid && message) this.#current.get(agent)?.lastMessageAt.set(uuid, message);
    return ended;
  }

  end(): BlockLog[] {
    return [...this.#current.keys()].flatMap((agent) => this.#finish(agent));
  }

  #finish(agent: string): BlockLog[] {
    const conversation = this.#current.get(agent);
    if (!conversation) return [];
    this.#current.delete(agent);
    for (const id of conversation.replyIds) this.#replies.set(id, "ended");
    return [conversation.log.finish()];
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
  #reply(line: JsonObject, agent: string): OpenMessage | undefined {
    const { content, model, usage } = object(line.message);
    const id = string(object(line.message).id);
    const { log, marks, replyIds } = this.#conversationOf(agent);
    marks.noteCalls(blocksOf(content));
    let reply = id ? this.#replies.get(id) : undefined;
    if (reply === "ended") return undefined;
    if (!reply) {
      const step = log.request({ id, model: string(model), time: timeOf(line.timestamp) });
      this.#replies.set(id, reply = { step, message: { role: "assistant", content: [] } });
      replyIds.push(id);
      log.push(reply.message);
    }
    for (const block of blocksOf(content)) reply.message.content.push(block);
    const { usage: reported, hasAbsurdCount } = recordedUsage(usage, anthropic.usage);
    if (hasAbsurdCount) reply.step.hasAbsurdCount = true;
    if (reported && reported.output >= (reply.step.usage?.output ?? 0)) reply.step.usage = reported;
    return reply.message;
  }

  #conversationOf(agent: string): Conversation {
    let current = this.#current.get(agent);
    if (!current) {
      current = {
        log: new BlockLog(agent && `subagent ${agent}`),
        marks: new ClaudeCodeMarks(),
        lastMessageAt: new Map(),
        replyIds: [],
      };
      this.#current.set(agent, current);
    }
    return current;
  }
}
