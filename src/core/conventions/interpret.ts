// Applies the client files to a message: who really wrote each piece of it, and what that means.

import type { Lookback } from "../compaction/lookback.ts";
import type { Message, Part } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { MessageReader } from "./message_reader.ts";
import { CLIENTS } from "./mod.ts";
import { PaperReader } from "./paper_reader.ts";

const SIDE_REQUESTS = CLIENTS.flatMap(({ sideRequests = [] }) => sideRequests);

/** The message that follows `earlier`, with its parts as the client files read them. */
export function interpret(message: Message, earlier: Lookback, settings: RuleSettings): Message {
  const Reader = settings.plain ? PaperReader : MessageReader;
  const read = new Reader(earlier, settings).read(message);
  // The paper's rule knows no side requests.
  return !settings.plain && message.parts.some(asksOnTheSide) ? { ...read, isAside: true } : read;
}

function asksOnTheSide(part: Part): boolean {
  return part.kind === "human" && SIDE_REQUESTS.some((opening) => opening.test(part.text));
}
