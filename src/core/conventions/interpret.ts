// Applies an agent's rows to a message: who really wrote each piece of it, and what that means.

import type { Lookback } from "../compaction/lookback.ts";
import type { Message, Part } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { MessageReader } from "./message_reader.ts";
import { PaperReader } from "./paper_reader.ts";
import type { Rows } from "./rows.ts";

/** The message that follows `earlier`, with its parts as the rows read them. */
export function interpret(
  message: Message,
  earlier: Lookback,
  settings: RuleSettings,
  rows: Rows,
): Message {
  const Reader = settings.plain ? PaperReader : MessageReader;
  const read = new Reader(earlier, settings, rows).read(message);
  const asksOnTheSide = (part: Part) => part.kind === "human" && rows.isSideRequest(part.text);
  // The paper's rule knows no side requests.
  return !settings.plain && message.parts.some(asksOnTheSide) ? { ...read, isAside: true } : read;
}
