// Google's own SDK, through the proxy.

import assert from "node:assert/strict";
import { GoogleGenAI } from "@google/genai";
import { NOWHERE, startProxy } from "../support/cliff.ts";
import { mentions } from "../support/conversation.ts";
import { startGeminiProvider } from "../support/gemini_provider.ts";

const STEPS = 14;
const tools = [{ functionDeclarations: [{ name: "look", description: "Looks." }] }];

for (const platform of ["gemini", "vertex"]) {
  Deno.test(`Google's SDK holds a compacted conversation on ${platform}`, async () => {
    await using provider = startGeminiProvider({
      // Its chats keep each chunk as a turn, so text before a call would part the call from its cause.
      reply: () => ({ call: { name: "look", input: {} } }),
    });
    await using cliff = startProxy(NOWHERE, {
      threshold: 12_000,
      [`${platform}Upstream`]: provider.url,
    });
    const google = new GoogleGenAI({
      apiKey: "made-up",
      vertexai: platform === "vertex",
      httpOptions: { baseUrl: `${cliff.url}/__cliff__/to/${platform}` },
    });
    const chat = google.chats.create({ model: "gemini-2.5-pro", config: { tools } });

    let message = "THE TASK";
    for (let step = 0; step < STEPS; step++) {
      const chunks = step % 2
        ? await Array.fromAsync(await chat.sendMessageStream({ message }))
        : [await chat.sendMessage({ message })];
      assert.equal(chunks.at(-1).functionCalls[0].name, "look");
      assert.equal(chunks.at(-1).usageMetadata.promptTokenCount, provider.last().tokens);
      const output = `Result ${step}. `.repeat(600);
      message = { functionResponse: { name: "look", response: { output } } };
    }

    assert.deepEqual(provider.refused(), []);
    assert.ok(provider.requests.every(({ tokens }) => tokens <= 12_000));
    const { api, headers, messages } = provider.last();
    assert.deepEqual([api, headers.get("x-goog-api-key")], [platform, "made-up"]);
    assert.ok(mentions(messages, "THE TASK") && mentions(messages, "[These are excerpts"));
    const counted = await google.models.countTokens({ model: "gemini-2.5-pro", contents: "Hi" });
    assert.ok(counted.totalTokens > 0);
  });
}
