// A request in the terms of the event feed.

import { History } from "../compaction/history.ts";
import type { Dialect } from "../dialects/dialect.ts";
import { modelOf } from "../engine/engine.ts";
import type { Exchange, Outgoing } from "../engine/exchange.ts";
import type { Reading } from "../engine/reading.ts";
import { sha256 } from "../wire/bytes.ts";
import { objects } from "../wire/json.ts";
import type { SendEvent } from "./events.ts";

const SESSION_HEADERS = [
  "x-claude-code-session-id",
  "x-claude-code-agent-id",
  "session-id",
  "thread-id",
  "x-session-id",
];
const SIDE_CALL_OUTPUT_TOKENS = 512;

type Send = Omit<SendEvent, "seq" | "t">;

/** A send of the request as it came. `reading` is undefined if the body could not be read. */
export function describeRequest(headers: Headers, dialect: Dialect, reading?: Reading): Send {
  const { messages = [], history = new History(0) } = reading ?? {};
  const fields = reading?.envelope.fields ?? {};
  const session = SESSION_HEADERS.map((name) => headers.get(name) ?? "").join("");
  const head = messages[history.head.length - 1];
  const hasTools = objects(fields.tools).length > 0 ||
    history.head.some(({ lasting }) => lasting.includes("additional_tools"));
  const isBrief = (dialect.outputAllowance(fields) ?? Infinity) <= SIDE_CALL_OUTPUT_TOKENS;
  const size = Math.floor(history.totalTokens);
  return {
    kind: "pass",
    sid: sha256(session + (head?.hash ?? "")).slice(0, 12),
    // Agents that name their sessions send tools with all real work.
    aux: !hasTools && head !== undefined && head === messages.at(-1) && (isBrief || session !== ""),
    model: reading ? modelOf(reading) : "",
    dialect: dialect.name,
    cut: 0,
    total: messages.length,
    out_msgs: messages.length,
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

/** The same request, sent as `outgoing`. Sizes are calibrated, like the limit. */
export function describeSend(request: Send, exchange: Exchange, outgoing: Outgoing): Send {
  const { scale } = exchange.context.budget;
  const { history } = exchange;
  const { cut, digest = "" } = outgoing.decision;
  const est_in = Math.floor(history.totalTokens * scale);
  const lastReply = history.replyStarts.at(-1);
  return {
    ...request,
    kind: outgoing.cliffs > 0 ? "compact" : outgoing.body ? "match" : "pass",
    cut: cut ? history.head.length + cut.tailStart : 0,
    out_msgs: outgoing.messages,
    est_in,
    est_out: Math.floor(outgoing.estimate * scale),
    est_new: lastReply === undefined
      ? est_in
      : Math.floor(history.tokens(lastReply, history.length) * scale),
    calls: history.entries.slice(lastReply).reduce((sum, { calls }) => sum + calls.length, 0),
    steps: outgoing.cliffs,
    rung: cut?.rung ?? 0,
    fp: digest.slice(0, 8),
    standing_omitted: cut?.omittedState ?? 0,
    limit: outgoing.limit,
  };
}
