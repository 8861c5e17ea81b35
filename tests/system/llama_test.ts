// A real server's tokenizer, chat template, refusals and prefix cache, in each of its dialects.

import assert from "node:assert/strict";
import { clientOf, startProxy } from "../support/cliff.ts";
import { APIS, Conversation } from "../support/conversation.ts";
import { startLlama } from "../support/llama.ts";

const WINDOW = 6144;
const TURNS = 24;
/** The server reads the last token of a cached prompt again, and may not keep the one before. */
const CACHE_SLACK = 2;

const LENIENT = `{% for message in messages %}<{{ message.role }}>{{ message.content }}
{% for call in message.tool_calls or [] %}{{ call.function | tojson }}
{% endfor %}{% endfor %}{% if add_generation_prompt %}<assistant>{% endif %}`;

/** As Gemma's and Mistral's are. */
const STRICT = `{% for message in messages %}
{%- if not loop.first and message.role == "user" and messages[loop.index0 - 1].role == "user" %}
{{- raise_exception("Conversation roles must alternate user/assistant/user/assistant/...") }}
{%- endif %}{% endfor %}${LENIENT}`;

/** The size of the prompt, and how much of it came from the cache, as the server counts them. */
const COUNTS = {
  anthropic: (usage) => [
    usage.input_tokens + usage.cache_read_input_tokens,
    usage.cache_read_input_tokens,
  ],
  chat: (usage) => [usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens],
  responses: (usage) => [usage.input_tokens, usage.input_tokens_details.cached_tokens],
};

/** Sends a growing conversation until one request fails, and gives every answer. */
async function converse(api, client, afterEach = () => ({})) {
  const conversation = new Conversation(api, { max_tokens: 4 });
  const answers = [];
  for (let turn = 1; turn <= TURNS; turn++) {
    conversation.step({ calls: [{ result: `output of step ${turn}\n`.repeat(36) }] });
    const { status, text } = await client.send(conversation);
    answers.push({ status, text, ...await afterEach() });
    if (status !== 200) break;
  }
  return answers;
}

/** The same through cliff, where each answer has the number of cliffs so far. All must succeed. */
async function finishThrough(cliff, api) {
  const answers = await converse(api, cliff, async () => ({
    cliffs: (await cliff.status()).cliffs,
  }));
  assert.equal(answers.at(-1).status, 200, `${answers.at(-1).text}\n${cliff.log.join("\n")}`);
  assert.ok(answers.at(-1).cliffs >= 3, cliff.log.join("\n"));
  return answers;
}

function assertPrefixHolds(api, answers) {
  const turns = answers.map(({ text, cliffs }) => {
    const [prompt, cached] = COUNTS[api](JSON.parse(text).usage);
    return { prompt, cached, cliffs };
  });
  const table = JSON.stringify(turns);
  let heldAfterCliff = 0;
  for (const [at, { cached, cliffs }] of turns.entries()) {
    const previous = turns[at - 1];
    if (!previous) continue;
    const holds = cached >= previous.prompt - CACHE_SLACK;
    assert.equal(holds, cliffs === previous.cliffs, `turn ${at} of ${table}`);
    if (holds && cliffs > 0) heldAfterCliff++;
  }
  assert.ok(heldAfterCliff >= 6, table);
}

Deno.test("llama.cpp: what overflows directly finishes through cliff, and stays cached", async (t) => {
  await using llama = await startLlama(WINDOW, LENIENT);
  for (const api of APIS) {
    await t.step(api, async () => {
      const refusal = (await converse(api, clientOf(llama.url))).at(-1);
      assert.equal(refusal.status, 400);
      assert.match(refusal.text, /exceeds the available context size/);

      // With the default settings: the window is learnt from the server's refusal.
      await using cliff = startProxy(llama.url);
      assertPrefixHolds(api, await finishThrough(cliff, api));
    });
  }
});

Deno.test("llama.cpp: a template that refuses two user messages in a row is recovered from", async (t) => {
  await using llama = await startLlama(WINDOW, STRICT);
  for (const api of APIS) {
    await t.step(api, async () => {
      const twoInARow = new Conversation(api).push({ role: "user", content: "And this." });
      assert.match((await clientOf(llama.url).send(twoInARow)).text, /roles must alternate/);

      await using cliff = startProxy(llama.url);
      assertPrefixHolds(api, await finishThrough(cliff, api));
      const recoveries = cliff.log.filter((line) => line.includes("a refusal: role-order"));
      assert.equal(recoveries.length, 1, "later cliffs remember the remedy");
    });
  }
});
