import { join } from "node:path";
import { home } from "../../base/system/paths.ts";
import { count, type JsonObject, object, objects, string } from "../../base/wire/json.ts";
import { textTokens } from "../../core/compaction/text.ts";
import { textOf } from "../../core/dialects/content.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import { inclusiveUsage } from "../../core/dialects/openai.ts";
import { responses } from "../../core/dialects/responses.ts";
import { instruction } from "../shared/marks.ts";
import { recordedUsage } from "../shared/recorded_usage.ts";
import {
  folderIn,
  JSON_LINES,
  type LogFormat,
  type Reader,
  type Recorded,
  scalar,
  type Step,
  timeOf,
  Transcript,
} from "../shared/transcript.ts";
import { marksOfItem, untaggedWords } from "./log_marks.ts";

const TYPES = ["session_meta", "turn_context", "response_item", "event_msg", "compacted"];
/** How far apart a user's item and the event that announces it can be, in items or in events. */
const ANNOUNCEMENT_REACH = 16;

/** Codex's rollout files. */
export const log: LogFormat = {
  name: "Codex",
  folders() {
    const root = folderIn("CODEX_HOME") ?? home(".codex");
    return ["sessions", "archived_sessions"]
      .map((name) => ({ path: join(root, name), names: JSON_LINES }));
  },
  recognises: (line) => TYPES.includes(string(line.type)) && "payload" in line,
  isOwn: (line) => "type" in line && "payload" in line,
  baseOf({ payload }) {
    const { thread_id, end_ordinal_exclusive } = object(object(payload).history_base);
    const [id, end] = [string(thread_id), count(end_ordinal_exclusive) ?? 0];
    return id ? { id, includes: ({ ordinal }) => (count(ordinal) ?? 0) < end } : undefined;
  },
  open: () => new Rollout(),
};

/** What matters in a line. */
type Event =
  | { kind: "item"; item: JsonObject; recorded: Recorded }
  | { kind: "carried"; item: JsonObject }
  | { kind: "count"; recorded: Recorded }
  | { kind: "typed"; words: string }
  | { kind: "rollback"; turns: number };

/**
 * Collects one conversation's events at a time. They are read only at its end, since what an item
 * means depends on which kinds of event this version of Codex writes.
 */
class Rollout implements Reader {
  #events: Event[] = [];
  #hasCounts = false;
  #hasUserEvents = false;
  #fixedTokens = 0;
  #model = "";
  #lastCount = "";
  /** The session that its forks began with, and the turn. A fork copies both ids, but no times. */
  #sessionId = "";
  #turnId = "";
  /** A subagent's lines before this one are its parent's. */
  #firstOwnLine = 0;

  add({ type, timestamp, ordinal, payload: fields }: JsonObject): Transcript[] {
    const payload = object(fields);
    if (type === "compacted") return this.#restart(payload);
    if (type === "event_msg") this.#event(payload);
    else if (type === "response_item") {
      const recorded = {
        id: this.#idOf(scalar(payload.call_id) || string(payload.encrypted_content).slice(-32)),
        isCopy: (count(ordinal) ?? Infinity) < this.#firstOwnLine,
        model: this.#model,
        time: timeOf(timestamp),
      };
      this.#events.push({ kind: "item", item: payload, recorded });
    } else if (type === "turn_context") {
      this.#model = string(payload.model) || this.#model;
      this.#turnId = string(payload.turn_id);
    } else if (type === "session_meta") this.#begin(payload);
    return [];
  }

  end(): Transcript[] {
    const conversation = new Conversation(this.#hasCounts, this.#hasUserEvents);
    for (const event of this.#events.splice(0)) conversation.add(event);
    conversation.transcript.fixedTokens = this.#fixedTokens;
    return [conversation.transcript];
  }

  /** A fork's own line is followed by a copy of its parent's, or else points to its parent's log. */
  #begin(meta: JsonObject): void {
    const instructions = object(meta.base_instructions).text ?? meta.instructions;
    this.#fixedTokens = textTokens(string(instructions));
    this.#sessionId = string(meta.forked_from_id) || string(meta.id);
    this.#firstOwnLine ||= count(meta.subagent_history_start_ordinal) ?? 0;
    if (!meta.history_base) return;
    for (const event of this.#events) if (event.kind === "item") event.recorded.isCopy = true;
  }

  /** `detail` tells a request from the others in its turn. */
  #idOf(detail: string): string | undefined {
    const origin = this.#turnId || this.#sessionId;
    return origin && detail ? `${origin} ${detail}` : undefined;
  }

  #event({ type, info, num_turns, message }: JsonObject): void {
    if (type === "token_count" && info) this.#count(object(info));
    else if (type === "thread_rolled_back") {
      this.#events.push({ kind: "rollback", turns: Math.floor(count(num_turns) ?? 0) });
    } else if (type === "user_message") {
      this.#hasUserEvents = true;
      this.#events.push({ kind: "typed", words: string(message) });
    }
  }

  #count({ total_token_usage, last_token_usage }: JsonObject): void {
    this.#hasCounts = true;
    const counted = JSON.stringify([total_token_usage, last_token_usage]);
    if (counted === this.#lastCount) return;
    this.#lastCount = counted;
    // A step takes its first count, so one straight after it would only take up room.
    const previous = this.#events.at(-1);
    if (previous?.kind === "count" && previous.recorded.usage) return;
    const recorded = { ...recordedUsage(last_token_usage, usageOf), id: this.#idOf(counted) };
    this.#events.push({ kind: "count", recorded });
  }

  #restart({ replacement_history, message }: JsonObject): Transcript[] {
    const ended = this.end();
    const history = objects(replacement_history ?? [{ role: "user", content: message }]);
    this.#events = history.map((item) => ({ kind: "carried", item }));
    return ended;
  }
}

function usageOf(counts: JsonObject): Usage | undefined {
  const { input_tokens, cached_input_tokens: cached_tokens, output_tokens } = counts;
  return inclusiveUsage(input_tokens, { cached_tokens }, output_tokens);
}

/** Turns the events between two compactions into requests. */
class Conversation {
  readonly transcript = new Transcript(responses);
  /** The step whose token count has yet to come. */
  #open: Step | undefined;
  #lastAuthor: string | undefined;
  /** The calls that have no output yet. */
  #calls = new Map<unknown, JsonObject>();
  /** Where the user's turns stand, in order. A rollback counts them. */
  #turns: number[] = [];
  /** The latest user items that no request has carried, and how often each was searched. */
  #announceable: { item: JsonObject; index: number; searches: number }[] = [];

  constructor(private readonly hasCounts: boolean, private readonly hasUserEvents: boolean) {}

  add(event: Event): void {
    switch (event.kind) {
      case "item":
        return this.#item(event.item, event.recorded);
      case "carried":
        return this.#push(event.item, undefined, false);
      case "count":
        return this.#count(event.recorded);
      case "typed":
        return this.#userMessage(event.words);
      case "rollback":
        return this.#rollBack(event.turns);
    }
  }

  #item(item: JsonObject, recorded: Recorded): void {
    const { author } = responses.read(item);
    // One reply's calls can alternate with their outputs, but it never goes back to thinking or talking.
    const begins = this.#lastAuthor !== "model" && (!this.hasCounts || !item.call_id);
    if (author === "model" && (!this.#open || begins)) {
      this.#open = this.transcript.request(recorded);
      this.#announceable = [];
    }
    if (item.role === "user") this.#open = undefined;
    this.#lastAuthor = author ?? this.#lastAuthor;
    this.#push(item, author === "model" ? undefined : this.#calls.get(item.call_id));
    if (author === "model" && item.call_id) this.#calls.set(item.call_id, item);
    else this.#calls.delete(item.call_id);
  }

  #push(item: JsonObject, call?: JsonObject, isAnnounced = this.hasUserEvents): void {
    const index = this.transcript.messages.push(item) - 1;
    const words = item.role === "user" && !isAnnounced ? untaggedWords(item) : [];
    if (words.length > 0) this.#turns.push(index);
    this.transcript.mark(item, [...marksOfItem(item, call), ...words]);
    if (item.role !== "user") return;
    this.#announceable.push({ item, index, searches: 0 });
    if (this.#announceable.length > ANNOUNCEMENT_REACH) this.#announceable.shift();
  }

  /** The event follows the item that holds its words. */
  #userMessage(words: string): void {
    const found = this.#announceable.findLast((it) =>
      it.searches++ < ANNOUNCEMENT_REACH && textOf(it.item.content).includes(words)
    );
    if (!found) return;
    const before = this.#turns.findLastIndex((index) => index <= found.index);
    if (this.#turns[before] !== found.index) this.#turns.splice(before + 1, 0, found.index);
    this.transcript.mark(found.item, [instruction(words)]);
  }

  #count(recorded: Recorded): void {
    const step = this.#open ?? this.transcript.steps.at(-1);
    if (step && !step.usage) Object.assign(step, recorded);
    this.#open = undefined;
  }

  /** Drops the user's last `turns` messages, and all that followed them. */
  #rollBack(turns: number): void {
    const [first] = turns > 0 ? this.#turns.splice(-turns) : [];
    if (first === undefined) return;
    this.transcript.rewind(first);
    this.#announceable = this.#announceable.filter(({ index }) => index < first);
  }
}
