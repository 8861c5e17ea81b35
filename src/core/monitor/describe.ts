// A request in the terms of the event feed.

import { sha256 } from "../../base/wire/bytes.ts";
import type { Decision } from "../compaction/cut.ts";
import { History } from "../compaction/history.ts";
import type { Dialect } from "../dialects/dialect.ts";
import type { Exchange } from "../engine/exchange.ts";
import type { Reading } from "../engine/reading.ts";
import { sessionIn } from "./caller.ts";
import type { SendEvent } from "./events.ts";

const SIDE_CALL_OUTPUT_TOKENS = 512;

/** A send that has yet to be given its number and its time. */
export type Description = Omit<SendEvent, "seq" | "t">;

/** A send of the request as it came. `reading` is undefined if the body could not be read. */
export function describeRequest(
  headers: Headers,
  dialect: Dialect,
  reading?: Reading,
): Description {
  const { slots = [], history = new History(0) } = reading ?? {};
  const fields = reading?.envelope.fields ?? {};
  const session = sessionIn(headers);
  const head = slots[history.head.length - 1];
  const hasTools = dialect.hasTools(fields, history.head);
  const isBrief = (reading?.outputAllowance ?? Infinity) <= SIDE_CALL_OUTPUT_TOKENS;
  const size = Math.floor(history.totalTokens);
  return {
    kind: "pass",
    sid: sha256(session + (head?.hash ?? "")).slice(0, 12),
    // Agents that name their sessions send tools with all real work.
    aux: !hasTools && head !== undefined && head === slots.at(-1) && (isBrief || session !== ""),
    model: reading?.model ?? "",
    dialect: dialect.name,
    cut: 0,
    total: slots.length,
    out_msgs: slots.length,
    est_in: size,
    est_out: size,
    est_new: size,
    calls: 0,
    steps: 0,
    rung: 0,
    fp: "",
    standing_omitted: 0,
    limit: 0,
    attempt: 1,
  };
}

/** The exchange's present send, which has `messages`. Sizes are calibrated, like the limit. */
export function describeSend(
  request: Description,
  exchange: Exchange,
  messages = request.total,
): Description {
  const { situation, send, attempt } = exchange;
  const { history, budget: { scale } } = situation;
  const { cut, digest = "" }: Partial<Decision> = send.rewrites ? send.decision : {};
  const est_in = Math.floor(history.totalTokens * scale);
  const lastReply = history.replyStarts.at(-1);
  return {
    ...request,
    kind: send.cliffs > 0 ? "compact" : send.rewrites ? "match" : "pass",
    cut: cut ? history.head.length + cut.tailStart : 0,
    out_msgs: messages,
    est_in,
    est_out: Math.floor(send.estimate * scale),
    est_new: lastReply === undefined
      ? est_in
      : Math.floor(history.tokens(lastReply, history.length) * scale),
    calls: history.entries.slice(lastReply).reduce((sum, { calls }) => sum + calls.length, 0),
    steps: send.cliffs,
    cliff_reason: exchange.reasonFor(send),
    rung: cut?.rung ?? 0,
    fp: digest.slice(0, 8),
    standing_omitted: cut?.omittedState ?? 0,
    limit: send.limit,
    attempt,
    ...(situation.request.settings.shadow && { shadow: true }),
  };
}
