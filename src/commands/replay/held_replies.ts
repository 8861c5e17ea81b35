// Checks that requests hold the agent's own account of its work: the replies that ended its turns.

import type { JsonObject } from "../../base/wire/json.ts";
import type { Sent } from "./audit.ts";
import { textOf } from "./message_text.ts";
import type { Script } from "./script.ts";
import { SentText } from "./sent_text.ts";

const REPLIES_OWED = 5;

/** Follows one history as it grows. */
export class HeldReplies {
  #latest: JsonObject[] = [];
  #lost = new Set<JsonObject>();
  /** The model's last message, while that is words with no call. */
  #closing: JsonObject | undefined;

  constructor(private readonly script: Pick<Script, "dialect" | "settings">) {}

  /** The history has grown by a message. */
  add(message: JsonObject): void {
    // A scaffold's replies are its commands, and end no turn.
    if (this.script.settings.userResults) return;
    const { isModels, prose, calls, results } = textOf(this.script.dialect, message);
    if (this.#closing && !isModels && results.length === 0) {
      this.#latest = [...this.#latest, this.#closing].slice(-REPLIES_OWED);
    }
    this.#closing = isModels && prose.length > 0 && calls.length === 0 ? message : undefined;
  }

  /** From now on, `sent` stands for the history so far. */
  cut({ whole, other }: Sent): void {
    const unchanged = new Set(whole);
    let text: SentText | undefined;
    const isSent = (words: string) => (text ??= new SentText([...other, ...whole])).has(words);
    const isLost = (reply: JsonObject) =>
      !unchanged.has(reply) && !textOf(this.script.dialect, reply).prose.every(isSent);
    this.#lost = new Set(this.#latest.filter(isLost));
  }

  /** Whether a request made now would hold the latest five whole. Undefined until a turn has ended. */
  get areHeld(): boolean | undefined {
    if (this.#latest.length === 0) return undefined;
    return !this.#latest.some((reply) => this.#lost.has(reply));
  }
}
