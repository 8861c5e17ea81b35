// The dialects and the agents' rows, through the engine. `forwarder` throws if the engine does, or
// if what it would send breaks a provider's rule.

import assert from "node:assert/strict";
import { APIS, Conversation, mentions, TASK } from "../support/conversation.ts";
import { forwarder } from "../support/engine.ts";
import { LIST_FIELD, violation } from "../support/rules.ts";
import { ARGUMENTS, clientText, TOOLS } from "./fragments.ts";
import { damaged, oddArgument } from "./random.ts";

function call(random, text) {
  const { names, takes, fields } = random.pick(TOOLS);
  const keys = [takes ?? "command", ...fields, ...random.some(4, () => random.pick(ARGUMENTS))];
  const value = (at) => random.oneIn(2) ? oddArgument(random) : at ? clientText(random) : text();
  const input = Object.fromEntries(keys.map((key, at) => [key, value(at)]));
  return { name: random.pick(names), input, result: text(), error: random.oneIn(6) };
}

/** Adds a turn with `text()` in each place where a client or a model can put text. */
function addTurn(random, talk, text) {
  talk.step({
    text: text(),
    calls: [call(random, text), ...random.some(1, () => call(random, text))],
  });
  talk.say(text());
  talk.push({ role: talk.api === "anthropic" ? "system" : "developer", content: text() });
  if (talk.api !== "responses") talk.step();
  else talk.step({ calls: [{ name: "exec", input: text(), result: text() }] });
}

/** A valid request, with enough ordinary turns after the odd ones that a cliff takes them. */
function request(random, turns, text) {
  const talk = new Conversation(random.pick(APIS));
  for (let n = 0; n < turns; n++) addTurn(random, talk, text);
  const chosen = { threshold: 6000, keepRecent: random.below(4), calibrate: false };
  if (random.oneIn(5)) chosen.preset = "paper";
  return { api: talk.api, chosen, body: talk.steps(14).body() };
}

const forward = ({ api, chosen, body }) => forwarder(chosen)({ api }, JSON.stringify(body));

async function checkValid(input) {
  const { api, body } = input;
  assert.equal(violation(api, body), undefined, "the fuzzer made an invalid request");
  const sent = await forward(input);
  assert.ok(sent.cliffs > 0, "a request over the threshold was not compacted");
  assert.ok(mentions(sent.messages, TASK), "the task was lost");
  assert.deepEqual(sent.messages.at(-1), JSON.parse(JSON.stringify(body[LIST_FIELD[api]].at(-1))));
}

export const clientTexts = {
  make: (random) => request(random, 1 + random.below(8), () => clientText(random)),
  check: checkValid,
};

export const repeatedTexts = {
  make(random) {
    const text = clientText(random, true);
    return request(random, 1, () => text);
  },
  check: checkValid,
};

export const damagedRequests = {
  make(random) {
    const input = request(random, 2, () => clientText(random));
    const field = LIST_FIELD[input.api];
    // Each message is damaged within, so the list stays a list of objects.
    const messages = input.body[field].map((it) => random.oneIn(8) ? damaged(random, it) : it);
    return { ...input, body: { ...input.body, [field]: messages } };
  },
  async check(input) {
    try {
      await forward(input);
    } catch (error) {
      // The provider's rules may reject such a history, or choke on it. cliff's own code may not.
      const thrower = error.stack.split("\n").find((line) => line.includes("file://"));
      if (!thrower?.includes("/tests/support/")) throw error;
    }
  },
};
