import { anthropic } from "../dialects/anthropic.ts";
import type { JsonObject } from "../wire/json.ts";
import { Transcript } from "./transcript.ts";

/** A message whose blocks are still being collected. */
export type OpenMessage = { role: "user" | "assistant"; content: JsonObject[] };

/** A transcript in Anthropic's form, built from a log that has a line for each block or result. */
export class BlockLog extends Transcript {
  #open: OpenMessage | undefined;
  /** For each message that a rewind dropped, the one before it. */
  #droppedAfter = new Map<JsonObject, JsonObject | undefined>();

  constructor(part: string) {
    super(anthropic, part);
  }

  /** Adds blocks to the user's side, with results first, where the API wants them. */
  user(blocks: readonly JsonObject[]): OpenMessage {
    if (!this.#open || this.#open !== this.messages.at(-1) || this.unsent.length === 0) {
      this.messages.push(this.#open = { role: "user", content: [] });
    }
    const { content } = this.#open;
    for (const block of blocks) {
      const firstOther = content.findIndex(({ type }) => type !== "tool_result");
      const at = block.type === "tool_result" && firstOther >= 0 ? firstOther : content.length;
      content.splice(at, 0, block);
    }
    return this.#open;
  }

  /** The user went on from `message`: replies after it are dropped, and its own branch comes back. */
  rewindTo(message: JsonObject): void {
    const branch = [];
    let fork: JsonObject | undefined = message;
    for (
      ;
      fork && !this.messages.findLast((it) => it === fork);
      fork = this.#droppedAfter.get(fork)
    ) {
      branch.unshift(fork);
    }
    // It belongs to the history before a compaction.
    if (!fork && !this.#droppedAfter.has(message)) return;
    const length = fork ? this.messages.lastIndexOf(fork) + 1 : 0;
    const abandonsAReply = this.messages.slice(length).some(({ role }) => role === "assistant");
    if (abandonsAReply || branch.length > 0) this.rewind(length);
    this.messages.push(...branch);
  }

  override rewind(length: number): void {
    for (let at = length, dropped; (dropped = this.messages[at]); at++) {
      this.#droppedAfter.set(dropped, this.messages[at - 1]);
    }
    super.rewind(length);
  }
}
