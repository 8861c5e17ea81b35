// The engine without a socket, for tests that run thousands of requests.

import { CONVENTIONS } from "../../src/agents/registry.ts";
import { KnownAgents } from "../../src/core/conventions/known_agents.ts";
import { anthropic } from "../../src/core/dialects/anthropic.ts";
import { chat } from "../../src/core/dialects/chat.ts";
import { gemini } from "../../src/core/dialects/gemini.ts";
import { responses } from "../../src/core/dialects/responses.ts";
import { Engine } from "../../src/core/engine/engine.ts";
import { read } from "../../src/core/engine/reading.ts";
import { ReadingCache } from "../../src/core/engine/reading_cache.ts";
import { Rewrite } from "../../src/core/engine/rewrite.ts";
import { engineSettings, withDefaults } from "../../src/core/settings/resolve.ts";
import { summaryIn } from "./conversation.ts";
import { violation as geminiViolation } from "./gemini_provider.ts";
import { LIST_FIELD, violation } from "./rules.ts";

export const DIALECTS = { anthropic, chat, responses };

/** A function that gives what would be forwarded for a conversation. It throws on an invalid one. */
export function forwarder(chosen, dialects = { ...DIALECTS, gemini }, conventions = CONVENTIONS) {
  const knownAgents = new KnownAgents(conventions);
  const settings = withDefaults(chosen);
  const forEveryModel = engineSettings(settings);
  const engine = new Engine();
  const cache = new ReadingCache(settings.storeMaxBytes);
  return async (conversation, incoming = JSON.stringify(conversation.body())) => {
    const { api, headers } = conversation;
    const posted = {
      dialect: dialects[api],
      path: "",
      headers,
      body: new TextEncoder().encode(incoming),
    };
    const reading = await read(posted, () => forEveryModel, cache, knownAgents);
    const open = await engine.begin(reading, "http://provider", 0);
    const { send, fault } = open.exchange;
    if (fault) throw fault;
    await engine.commit(open);
    const text = send.asItCame
      ? incoming
      : new TextDecoder().decode(new Rewrite(reading, send).splice());
    const body = JSON.parse(text);
    const problem = api === "gemini" ? geminiViolation(body, new Map()) : violation(api, body);
    if (problem) throw new Error(`invalid request: ${problem}`);
    const messages = api === "gemini" ? body.contents : body[LIST_FIELD[api]];
    return {
      ...send,
      cut: send.decision.cut,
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
