import { textTokens } from "../compaction/text.ts";
import { textOf } from "../dialects/content.ts";
import { inclusiveUsage } from "../dialects/openai.ts";
import { responses } from "../dialects/responses.ts";
import { type JsonObject, object, objects, string } from "../wire/json.ts";
import { marksOfItem, untaggedWords } from "./codex_marks.ts";
import { instruction } from "./marks.ts";
import { type Format, type Step, timeOf, Transcript } from "./transcript.ts";

const TYPES = ["session_meta", "turn_context", "response_item", "event_msg", "compacted"];

/** Codex's rollout files. */
export const codex: Format = {
  name: "Codex",
  recognises: (line) => TYPES.includes(string(line.type)) && "payload" in line,

  read(lines, skip) {
    const rollout = new Rollout(
      lines.some(({ payload }) => object(payload).info),
      lines.some(({ payload }) => object(payload).type === "user_message"),
    );
    for (const line of lines) {
      if (TYPES.includes(string(line.type))) rollout.add(line);
      else skip();
    }
    return rollout.transcripts;
  },
};

class Rollout {
  #current = new Transcript(responses);
  readonly transcripts = [this.#current];
  #model = "";
  #lastCount = "";
  /** The step whose token count has yet to come. */
  #open: Step | undefined;
  #lastAuthor: string | undefined;
  #calls = new Map<unknown, JsonObject>();
  /** The user's turns, which a rollback counts. */
  #typed = new Set<JsonObject>();

  constructor(private readonly hasCounts: boolean, private readonly hasUserEvents: boolean) {}

  add({ type, timestamp, payload: fields }: JsonObject): void {
    const payload = object(fields);
    if (type === "response_item") this.#item(payload, timeOf(timestamp));
    else if (type === "compacted") this.#restart(payload);
    else if (type === "turn_context") this.#model = string(payload.model) || this.#model;
    else if (type === "session_meta") {
      const instructions = object(payload.base_instructions).text ?? payload.instructions;
      this.#current.fixedTokens = textTokens(string(instructions));
    } else if (payload.type === "token_count" && payload.info) this.#count(object(payload.info));
    else if (payload.type === "thread_rolled_back") this.#rollBack(Number(payload.num_turns));
    else if (payload.type === "user_message") this.#userMessage(string(payload.message));
  }

  #item(item: JsonObject, time: number | undefined): void {
    const { author } = responses.read(item);
    // One reply's calls can alternate with their outputs, but it never goes back to thinking or talking.
    const begins = this.#lastAuthor !== "model" && (!this.hasCounts || !item.call_id);
    if (author === "model" && (!this.#open || begins)) {
      this.#open = this.#current.request({ model: this.#model, time });
    }
    if (item.role === "user") this.#open = undefined;
    this.#lastAuthor = author ?? this.#lastAuthor;
    if (author === "model" && item.call_id) this.#calls.set(item.call_id, item);
    this.#push(item, author === "model" ? undefined : this.#calls.get(item.call_id));
  }

  #push(item: JsonObject, call?: JsonObject, isAnnounced = this.hasUserEvents): void {
    const words = item.role === "user" && !isAnnounced ? untaggedWords(item) : [];
    if (words.length > 0) this.#typed.add(item);
    this.#current.messages.push(item);
    this.#current.mark(item, [...marksOfItem(item, call), ...words]);
  }

  /** The event follows the item that holds its words. */
  #userMessage(words: string): void {
    const item = this.#current.unsent.findLast((it) =>
      it.role === "user" && textOf(it.content).includes(words)
    );
    if (!item) return;
    this.#typed.add(item);
    this.#current.mark(item, [instruction(words)]);
  }

  #count(info: JsonObject): void {
    const count = JSON.stringify([info.total_token_usage, info.last_token_usage]);
    if (count === this.#lastCount) return;
    this.#lastCount = count;
    const { input_tokens, cached_input_tokens, output_tokens } = object(info.last_token_usage);
    const step = this.#open ?? this.#current.steps.at(-1);
    if (step) {
      step.usage ??= inclusiveUsage(
        input_tokens,
        { cached_tokens: cached_input_tokens },
        output_tokens,
      );
    }
    this.#open = undefined;
  }

  #restart({ replacement_history, message }: JsonObject): void {
    const { fixedTokens } = this.#current;
    this.transcripts.push(
      this.#current = Object.assign(new Transcript(responses), { fixedTokens }),
    );
    for (const item of objects(replacement_history ?? [{ role: "user", content: message }])) {
      this.#push(item, undefined, false);
    }
    this.#open = undefined;
  }

  /** Drops the user's last `turns` messages, and all that followed them. */
  #rollBack(turns: number): void {
    const { messages } = this.#current;
    const typed = messages.flatMap((item, at) => this.#typed.has(item) ? [at] : []);
    if (turns > 0) this.#current.rewind(typed.at(-turns) ?? typed[0] ?? messages.length);
  }
}
