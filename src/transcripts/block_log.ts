import { anthropic } from "../dialects/anthropic.ts";
import type { JsonObject } from "../wire/json.ts";
import { Transcript } from "./transcript.ts";

/** A message whose blocks are still being collected. */
export type OpenMessage = { role: "user" | "assistant"; content: JsonObject[] };

/** A transcript in Anthropic's form, built from a log that has a line for each block or result. */
export class BlockLog extends Transcript {
  #open: OpenMessage | undefined;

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

  /** If the user went on from `message` although replies had followed it, drops those. */
  rewindTo(message: OpenMessage | undefined): void {
    const length = message ? this.messages.lastIndexOf(message) + 1 : 0;
    if (length === 0) return;
    if (this.messages.slice(length).some(({ role }) => role === "assistant")) this.rewind(length);
  }
}
