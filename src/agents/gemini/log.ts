// Gemini CLI's session files. Each line adds, repeats, removes or reorders a message; an older file is
// one document with them all. This follows the list of messages, to learn what each request held.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { home, namesIn } from "../../base/system/paths.ts";
import { isObject, type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import { RewritePace } from "../shared/rewrite_pace.ts";
import { folderIn, type LogFormat, type Reader, type Transcript } from "../shared/transcript.ts";
import { holdsResults, isSummary, partsOf, type SavedRequest, transcriptOf } from "./log_turns.ts";

const TYPES = /^(?:user|gemini|info|warning|error)$/;
const EDITS = ["$set", "$patch", "$rewindTo"];

const isHeader = (line: JsonObject) => "sessionId" in line && "projectHash" in line;
const isMessage = (line: JsonObject) => string(line.id) !== "" && TYPES.test(string(line.type));

/** Gemini CLI's sessions, in either form. */
export const log: LogFormat = {
  name: "Gemini CLI",
  folders() {
    const projects = join(folderIn("GEMINI_CLI_HOME") ?? home(), ".gemini", "tmp");
    // Beside `chats` are checkpoints and logs, which would count a session twice.
    return namesIn(projects).map((project) => ({
      path: join(projects, project, "chats"),
      names: /\.jsonl?(?:\.gz|\.zst)?$/,
    }));
  },
  // To resume an older session, it copies the document to a log and leaves the original.
  logBeside: (path) => /\bsession-[\w-]+\.json$/.test(path) ? `${path}l` : undefined,
  recognises: (line) => isHeader(line) || (isMessage(line) && "content" in line),
  isOwn: (line) => isHeader(line) || isMessage(line) || EDITS.some((edit) => edit in line),
  open: () => new Session(),
};

class Session implements Reader {
  #id: unknown;
  /** The client's list as it stands. */
  #messages: JsonObject[] = [];
  #byId = new Map<unknown, JsonObject>();
  /** How many at its start are as the last request had them. */
  #unchanged = 0;
  /** New versions of messages, by id, that the list has yet to take. */
  #rewritten = new Map<unknown, JsonObject>();
  #pace = new RewritePace();
  #requests: SavedRequest[] = [];
  #ended: Transcript[] = [];

  add(line: JsonObject): Transcript[] {
    if (isHeader(line)) this.#begin(line);
    else if (isMessage(line)) this.#put(line);
    else if ("$rewindTo" in line) this.#rewindTo(line.$rewindTo);
    else if (isObject(line.$patch)) this.#patch(line.$patch);
    else if (Array.isArray(object(line.$set).messages)) {
      this.#setAll(objects(object(line.$set).messages));
    }
    return this.#ended.splice(0);
  }

  end(): Transcript[] {
    this.#endConversation();
    return this.#ended.splice(0);
  }

  #begin({ sessionId, messages }: JsonObject): void {
    if (sessionId !== this.#id) this.#become([]);
    this.#id = sessionId;
    for (const message of objects(messages).filter(isMessage)) this.#put(message);
  }

  /** A reply is written again as its usage, its calls and their results come in. */
  #put(message: JsonObject): void {
    const known = this.#byId.get(message.id);
    if (known) return void Object.assign(known, message);
    if (startsAReply(message, this.#messages.at(-1))) this.#request(message);
    this.#messages.push(message);
    this.#byId.set(message.id, message);
  }

  #request(reply: JsonObject): void {
    if (this.#pace.allows(this.#rewritten.size > 0, this.#messages.length)) {
      this.#become(this.#messages);
    }
    const [keep, lacksARewrite] = [this.#unchanged, this.#rewritten.size > 0];
    this.#requests.push({ keep, added: this.#messages.slice(keep), reply, lacksARewrite });
    this.#unchanged = this.#messages.length;
  }

  /** The message itself goes too. The client takes an unknown one to mean everything. */
  #rewindTo(id: unknown): void {
    const at = this.#messages.findIndex((message) => message.id === id);
    this.#become(this.#messages.slice(0, Math.max(0, at)));
  }

  #patch(patch: JsonObject): void {
    const updates = "id" in patch ? [patch] : objects(patch.updates);
    this.#update(updates);
    const removed = new Set(listIn(patch.removeIds));
    // Messages that the order does not name stay in front.
    const ranks = new Map(listIn(patch.orderIds).map((id, rank) => [id, rank]));
    if (removed.size + ranks.size === 0) return;
    this.#become(
      this.#messages.filter(({ id }) => !removed.has(id))
        .sort((a, b) => (ranks.get(a.id) ?? -1) - (ranks.get(b.id) ?? -1)),
    );
  }

  #setAll(messages: JsonObject[]): void {
    this.#update(messages);
    this.#become(messages.map((it) => this.#byId.get(it.id) ?? it));
  }

  #update(updates: readonly JsonObject[]): void {
    const changes = updates.flatMap(({ id, content }) => {
      const known = this.#byId.get(id);
      return known && content ? [{ known, updated: { ...known, content } }] : [];
    });
    // A subagent's compaction writes a whole new history over the old ids.
    if (changes.some(({ known, updated }) => isSummary(updated) && !isSummary(known))) {
      this.#endConversation();
      for (const { known, updated } of changes) this.#rewritten.set(known.id, retyped(updated));
      return this.#become(this.#messages);
    }
    // Results get shortened, and user messages merged. A reply's update only restates it.
    for (const { known, updated } of changes.filter(({ known }) => known.type === "user")) {
      if (isDeepStrictEqual(known.content, updated.content)) this.#rewritten.delete(known.id);
      else this.#rewritten.set(known.id, updated);
    }
  }

  /** Takes this list, with the newest version of each message. */
  #become(list: readonly JsonObject[]): void {
    const messages = list.map((message) => this.#rewritten.get(message.id) ?? message);
    this.#rewritten.clear();
    const differsAt = this.#messages.findIndex((message, at) => message !== messages[at]);
    const shared = differsAt < 0 ? this.#messages.length : differsAt;
    // Without its first reply, as after a compaction, it is another conversation.
    const firstReply = this.#messages.find(({ type }) => type === "gemini");
    if (firstReply && !messages.some(({ id }) => id === firstReply.id)) this.#endConversation();
    this.#unchanged = Math.min(this.#unchanged, shared);
    this.#messages = messages;
    this.#byId = new Map(messages.map((message) => [message.id, message]));
  }

  #endConversation(): void {
    const unsent = this.#messages.slice(this.#unchanged);
    this.#ended.push(transcriptOf(this.#requests.splice(0), unsent));
    this.#unchanged = 0;
  }
}

/** Whether the provider wrote it, and it is not the second half of the reply before. */
function startsAReply(message: JsonObject, previous: JsonObject | undefined): boolean {
  if (message.type !== "gemini") return false;
  if (message.tokens) return true;
  const isMadeUpOrCopied = !message.model && typeof message.content !== "string";
  const isCallsApart = previous?.type === "gemini" && !previous.toolCalls && !!message.toolCalls;
  return !isMadeUpOrCopied && !isCallsApart;
}

/** A message that took over another's id, and with it a type that may not be its own. */
function retyped(message: JsonObject): JsonObject {
  const { id, type, content } = message;
  if (isSummary(message) || holdsResults(message)) return { id, type: "user", content };
  const hasCalls = partsOf(content).some((part) => part.functionCall);
  return { id, type: hasCalls ? "gemini" : type, content };
}

function listIn(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
