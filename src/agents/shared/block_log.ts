import type { JsonObject } from "../../base/wire/json.ts";
import { anthropic } from "../../core/dialects/anthropic.ts";
import { Transcript } from "./transcript.ts";

/** A message whose blocks are still being collected. */
export type OpenMessage = { role: "user" | "assistant"; content: JsonObject[] };

/** Where a message stands whenever its branch is the current one. */
interface Place {
  index: number;
  previous: JsonObject | undefined;
  /** How many replies there are up to it, itself included. */
  replies: number;
}

/** A transcript in Anthropic's form, built from a log that has a line for each block or result. */
export class BlockLog extends Transcript {
  #open: OpenMessage | undefined;
  /** Every message that it has had, on any branch. */
  #places = new Map<JsonObject | undefined, Place>();
  #userMessages: OpenMessage[] = [];

  constructor(part: string) {
    super(anthropic, part);
  }

  /** Adds a message of its own. */
  push(message: OpenMessage): void {
    const previous = this.messages.at(-1);
    const replies = this.#repliesUpTo(previous) + Number(message.role === "assistant");
    this.#places.set(message, { index: this.messages.length, previous, replies });
    this.messages.push(message);
  }

  /** Adds blocks to the user's side. */
  user(blocks: readonly JsonObject[]): OpenMessage {
    if (!this.#open || this.#open !== this.messages.at(-1) || this.sent === this.messages.length) {
      this.push(this.#open = { role: "user", content: [] });
      this.#userMessages.push(this.#open);
    }
    for (const block of blocks) this.#open.content.push(block);
    return this.#open;
  }

  /** The user went on from `message`: replies after it are dropped, and its own branch comes back. */
  rewindTo(message: JsonObject): void {
    const branch = [];
    let fork: JsonObject | undefined = message;
    let place = this.#places.get(fork);
    // It belongs to another conversation.
    if (!place) return;
    while (fork && place && this.messages[place.index] !== fork) {
      branch.push(fork);
      fork = place.previous;
      place = this.#places.get(fork);
    }
    const abandonsAReply = this.#repliesUpTo(this.messages.at(-1)) > this.#repliesUpTo(fork);
    if (abandonsAReply || branch.length > 0) this.rewind(place ? place.index + 1 : 0);
    for (const restored of branch.reverse()) this.messages.push(restored);
  }

  /** Ends it, with each message's results first, where the API wants them. */
  finish(): this {
    const rank = ({ type }: JsonObject) => type === "tool_result" ? 0 : 1;
    for (const { content } of this.#userMessages) content.sort((a, b) => rank(a) - rank(b));
    return this;
  }

  #repliesUpTo(message: JsonObject | undefined): number {
    return this.#places.get(message)?.replies ?? 0;
  }
}
