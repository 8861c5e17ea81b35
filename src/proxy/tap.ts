import { createParser } from "eventsource-parser";
import type { Dialect, Usage } from "../dialects/dialect.ts";
import { type JsonObject, object, string, tryParse } from "../wire/json.ts";

/** Events that say only that an answer is coming. A refusal can still follow them. */
const OPENING = ["message_start", "response.created", "response.in_progress"];
const FAILURE = ["error", "response.failed"];
const HAS_USAGE = /"usage":\s*\{/;
/** A single event or JSON body above this is relayed without being read. */
const MOST_CHARS = 32_000_000;

/** Reads a successful response on the side: its usage, and whether it turns out to be a refusal. */
export class Tap {
  /** Whether something other than the opening has arrived. */
  opened = false;
  /** The error, if that came before any output. */
  refusal: unknown;
  usage: Usage | undefined;
  #reported: JsonObject = {};
  #decoder = new TextDecoder();
  /** Told from the first byte, because the ChatGPT backend may send no content type. */
  #format: "events" | "json" | "unread" | undefined;
  #json = "";
  #charsSinceEvent = 0;
  #parser = createParser({ onEvent: ({ event, data }) => this.#read(data, event) });

  /** `onPrompt` gets the first prompt size reported; later ones add up a server tool's rounds. */
  constructor(
    private readonly dialect: Dialect,
    private readonly onPrompt: (tokens: number) => void,
  ) {}

  feed(chunk: Uint8Array): void {
    if (this.#format === "unread") return;
    const text = this.#decoder.decode(chunk, { stream: true });
    if (text.trim() !== "") this.#format ??= /^\s*[{[]/.test(text) ? "json" : "events";
    this.#charsSinceEvent += text.length;
    if (this.#charsSinceEvent > MOST_CHARS) this.#format = "unread";
    if (this.#format === "json") this.#json += text;
    else this.#parser.feed(text);
  }

  end(): void {
    if (this.#format === "json") this.#read(this.#json);
    this.#json = "";
  }

  #read(data: string, event?: string): void {
    this.#charsSinceEvent = 0;
    if (this.opened && !HAS_USAGE.test(data)) return;
    const payload = object(tryParse(data));
    const type = string(payload.type ?? event);
    if (!this.opened && (FAILURE.includes(type) || payload.error)) {
      // A failed response repeats the request's instructions, which must not be taken for the error.
      this.refusal = object(payload.response).error ?? payload.error ?? payload;
    }
    this.opened ||= !OPENING.includes(type);

    for (const [field, value] of Object.entries(object(this.dialect.usageIn(payload)))) {
      // Later reports are cumulative, with null or 0 for what they leave out.
      if (value || !(field in this.#reported)) this.#reported[field] = value;
    }
    const promptKnown = Boolean(this.usage?.input);
    this.usage = this.dialect.usage(this.#reported);
    if (!promptKnown && this.usage?.input) this.onPrompt(this.usage.input);
  }
}
