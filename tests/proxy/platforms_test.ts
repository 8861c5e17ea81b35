import assert from "node:assert/strict";
import { route } from "../../src/core/upstreams/route.ts";
import { startRig } from "../support/cliff.ts";

const targetOf = (path, upstreams = {}, headers = {}) =>
  route(new Request(`http://127.0.0.1/__cliff__/to${path}`, { method: "POST", headers }), upstreams)
    .target.href;

Deno.test("Vertex's host follows the location, and no location leads away from Google", () => {
  const below = (location) => `/projects/p/locations/${location}/publishers/x/models/m:rawPredict`;
  for (
    const [location, host] of [
      ["us-east5", "us-east5-aiplatform.googleapis.com"],
      ["global", "aiplatform.googleapis.com"],
      ["eu", "aiplatform.eu.rep.googleapis.com"],
      ["example.com%2f", "aiplatform.googleapis.com"],
      ["a@example.com", "aiplatform.googleapis.com"],
    ]
  ) {
    assert.equal(targetOf(`/vertex${below(location)}`), `https://${host}/v1${below(location)}`);
    assert.equal(
      targetOf(`/vertex/v1beta1${below(location)}`),
      `https://${host}/v1beta1${below(location)}`,
    );
  }
});

Deno.test("the path chooses a platform, whatever the headers and the other upstreams are", () => {
  const upstreams = { anthropic: "https://a.example", foundry: "https://f.example/anthropic?v=1" };
  const headers = { "anthropic-version": "2023-06-01", "openai-project": "p" };
  assert.equal(
    targetOf("/foundry/v1/messages?beta=true", upstreams, headers),
    "https://f.example/anthropic/v1/messages?v=1&beta=true",
  );
  assert.equal(
    targetOf("/gemini//example.com/models", upstreams, headers),
    "https://generativelanguage.googleapis.com//example.com/models",
  );
});

Deno.test("a platform with no upstream names its flag, and nothing is sent", async () => {
  await using rig = startRig();
  const response = await rig.post("/__cliff__/to/foundry/v1/messages", {});
  assert.equal(response.status, 400);
  assert.match((await response.json()).error.message, /--foundry-upstream/);
  const unknown = await rig.post("/__cliff__/to/elsewhere/v1/messages", {});
  assert.equal(unknown.status, 404, await unknown.text());
  assert.deepEqual(rig.provider.requests, []);
});
