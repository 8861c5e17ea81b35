import assert from "node:assert/strict";
import { AnthropicFoundry } from "@anthropic-ai/foundry-sdk";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import { describeModel, priceSourceOf } from "../../src/core/models/catalogue.ts";
import { route } from "../../src/core/upstreams/route.ts";
import { NOWHERE, startProxy } from "../support/cliff.ts";
import { FOUNDRY_KEY, startFoundry, startVertex, VERTEX_TOKEN } from "../support/clouds.ts";
import { Conversation, summaryIn } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

const MODEL = "claude-sonnet-4-5@20250929";
const longConversation = (model = MODEL) => new Conversation("anthropic", { model }).steps(30);

function vertexClient({ url }) {
  const headers = () => new Headers({ authorization: `Bearer ${VERTEX_TOKEN}` });
  return new AnthropicVertex({
    baseURL: `${url}/__cliff__/to/vertex`,
    region: "us-east5",
    projectId: "made-up",
    // With a client of its own, the SDK looks for no credentials.
    authClient: { getRequestHeaders: headers },
    maxRetries: 0,
  });
}

Deno.test("the Vertex SDK is compacted, streamed or not, under the model in its path", async () => {
  await using provider = startProvider();
  await using vertex = startVertex(provider, { token: VERTEX_TOKEN });
  await using cliff = startProxy(NOWHERE, { threshold: 8000, vertexUpstream: `${vertex.url}/v1` });
  const { messages } = vertexClient(cliff);
  const body = longConversation().body();
  const answers = [await messages.create(body), await messages.stream(body).finalMessage()];
  assert.deepEqual(answers.map(({ content }) => content[0].text), ["done", "done"]);
  assert.ok(provider.requests.every((request) => summaryIn(request.messages)));
  assert.deepEqual((await cliff.events(2)).map(({ model }) => model), [MODEL, MODEL]);

  await messages.countTokens({ model: MODEL, messages: body.messages });
  assert.deepEqual(vertex.requests.at(-1).body.messages, JSON.parse(JSON.stringify(body.messages)));
});

Deno.test("an overflow on Vertex is recovered from, in Anthropic's shape or in Google's", async () => {
  for (const [googleErrors, stream] of [[false, true], [true, true], [true, false]]) {
    await using provider = startProvider({ window: 9000 });
    await using vertex = startVertex(provider, { googleErrors });
    await using cliff = startProxy(NOWHERE, { vertexUpstream: `${vertex.url}/v1` });
    const { messages } = vertexClient(cliff);
    const body = longConversation().body();
    await (stream ? messages.stream(body).finalMessage() : messages.create(body));
    assert.deepEqual(vertex.requests.map(({ status }) => status), [400, 200]);
  }
});

Deno.test("the Foundry SDK is compacted, and is told when there is no upstream", async () => {
  await using provider = startProvider();
  await using foundry = startFoundry(provider);
  const client = ({ url }) =>
    new AnthropicFoundry({ baseURL: `${url}/__cliff__/to/foundry`, apiKey: FOUNDRY_KEY });
  const foundryUpstream = `${foundry.url}/anthropic`;
  await using cliff = startProxy(NOWHERE, { threshold: 8000, foundryUpstream });
  const body = longConversation("claude-sonnet-4-5").body();
  assert.equal((await client(cliff).messages.stream(body).finalMessage()).content[0].text, "done");
  assert.ok(summaryIn(provider.last().messages));

  await using unset = startProxy(provider.url);
  await assert.rejects(client(unset).messages.create(body), /--foundry-upstream/);
  assert.equal(provider.requests.length, 1);
});

Deno.test("with no upstream, Vertex's host is the one that its SDK has for the location", () => {
  for (const region of ["global", "us", "eu", "europe-west1"]) {
    const path = `/projects/p/locations/${region}/publishers/anthropic/models/${MODEL}:rawPredict`;
    const request = new Request(`http://localhost/__cliff__/to/vertex${path}`, { method: "POST" });
    const { baseURL } = new AnthropicVertex({
      region,
      projectId: "p",
      authClient: {},
      baseURL: null,
    });
    assert.equal(route(request, {}).target.href, baseURL + path);
  }
});

Deno.test("a model with Vertex's date has the window and prices of the model", async () => {
  const dated = await describeModel(MODEL);
  assert.ok(dated.listedWindow >= 200_000);
  assert.deepEqual(dated, await describeModel("claude-sonnet-4-5"));
  assert.deepEqual(await priceSourceOf(MODEL), await priceSourceOf("claude-sonnet-4-5"));
});
