import type { Dialect, Usage } from "../dialects/dialect.ts";
import type { Answer } from "../engine/conversation.ts";
import { type JsonObject, object, tryParse } from "../wire/json.ts";
import type { EventReader, OnEvent } from "../wire/events.ts";

/** Reads a successful response on the side: its usage, and whether it turns out to be a refusal. */
export class Tap {
  /** Whether something other than the opening has arrived. */
  opened = false;
  /** The error, if that came before any output. */
  refusal: unknown;
  /** The first report that had a prompt's size. */
  promptUsage: Usage | undefined;
  /** Called whenever `promptUsage` changes. */
  onReport?: () => unknown;
  #fields: JsonObject = {};
  #usage: Usage | undefined;
  #reader: EventReader;

  /** `overhear` is given each event's JSON before the client has it. */
  constructor(private readonly dialect: Dialect, private readonly overhear?: OnEvent) {
    this.#reader = dialect.stream.reader((data, name) => this.#read(data, name));
  }

  /** What the response has shown so far. */
  answer(status: number): Answer {
    const accepted = status < 300 && this.refusal === undefined;
    return { accepted, promptUsage: this.promptUsage, usage: this.#usage };
  }

  feed(chunk: Uint8Array): void {
    this.#reader.feed(chunk);
  }

  end(): void {
    this.#reader.end();
  }

  #read(data: string, name?: string): void {
    const { stream } = this.dialect;
    this.overhear?.(data, name);
    if (this.opened && !stream.hasUsage.test(data)) return;
    const payload = object(tryParse(data));
    if (!this.opened) this.refusal = stream.errorIn(payload, name);
    this.opened ||= !stream.isOpening(payload, name);

    for (const [field, value] of Object.entries(object(this.dialect.usageIn(payload)))) {
      // Later reports are cumulative, with null or 0 for what they leave out.
      if (value || !(field in this.#fields)) this.#fields[field] = value;
    }
    this.#usage = this.dialect.usage(this.#fields);
    if (this.promptUsage || !this.#usage?.input) return;
    this.promptUsage = this.#usage;
    this.onReport?.();
  }
}
