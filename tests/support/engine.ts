// The engine without a socket, for tests that run thousands of requests.

import { anthropic } from "../../src/dialects/anthropic.ts";
import { chat } from "../../src/dialects/chat.ts";
import { responses } from "../../src/dialects/responses.ts";
import { Engine } from "../../src/engine/engine.ts";
import { budgetSettings, ruleSettings, withDefaults } from "../../src/settings/resolve.ts";
import { summaryIn } from "./conversation.ts";
import { LIST_FIELD, violation } from "./rules.ts";

const DIALECTS = { anthropic, chat, responses };

/** A function that gives what would be forwarded for a conversation. It throws on an invalid one. */
export function forwarder(chosen) {
  const settings = withDefaults(chosen);
  const engine = new Engine(
    ruleSettings(settings),
    budgetSettings(settings),
    settings.storeMaxBytes,
  );
  return async (conversation, incoming = JSON.stringify(conversation.body())) => {
    const { api } = conversation;
    const reading = await engine.read(DIALECTS[api], new TextEncoder().encode(incoming));
    const exchange = await engine.open(reading, "http://provider");
    const outgoing = await exchange.decide();
    if (exchange.fault) throw exchange.fault;
    await exchange.commit(outgoing);
    const text = outgoing.body ? new TextDecoder().decode(outgoing.body) : incoming;
    const body = JSON.parse(text);
    const problem = violation(api, body);
    if (problem) throw new Error(`invalid request: ${problem}`);
    const messages = body[LIST_FIELD[api]];
    return {
      ...outgoing,
      cut: outgoing.decision.cut,
      text,
      messages,
      summary: summaryIn(messages),
    };
  };
}

/** Adds ordinary turns until `count` cliffs have been made, and gives the last request. */
export async function untilCliff(forward, conversation, count = 1, step = {}) {
  for (let turns = 0; turns < 2000; turns++) {
    const sent = await forward(conversation.step(step));
    if ((count -= sent.cliffs) <= 0) return sent;
  }
  throw new Error("no cliff came");
}
