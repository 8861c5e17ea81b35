// Applies the client files to a message: who really wrote each piece of it, and what that means.

import type { Lookback } from "../compaction/lookback.ts";
import type { Message } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { MessageReader } from "./message_reader.ts";
import { PaperReader } from "./paper_reader.ts";

/** The message that follows `earlier`, with its parts as the client files read them. */
export function interpret(message: Message, earlier: Lookback, settings: RuleSettings): Message {
  const Reader = settings.plain ? PaperReader : MessageReader;
  return new Reader(earlier, settings).read(message);
}
