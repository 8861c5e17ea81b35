// Below the threshold, the provider gets what it would have got without cliff. Each difference that
// a case allows is listed in docs/agents.md.

import assert from "node:assert/strict";
import { CLIFF } from "../support/cliff.ts";
import { AGENTS, isWork, workspace } from "./agents.ts";
import { startInternet } from "./internet.ts";

const TRANSPORT = /^(?:via|accept-encoding|accept-language|connection|content-length|host)$/;
/** What differs between any two runs. */
const CHANCE =
  /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\bses_\w+|(?<=\bmsg_)[\w-]+|\b\d{10}(?:\d{3}|\.\d+)?\b|cch=\w+/g;

/** Qwen Code offers this tool unasked only at DashScope's own address. */
const QWEN_SEARCH = /\n- "web_search": .*DashScope.*/;

/** Every value of a request by its path, such as `body.messages.0.role`. */
function flattened(value, path) {
  if (value === null || typeof value !== "object") {
    return [[path, String(value).replace(CHANCE, "#").replace(QWEN_SEARCH, "")]];
  }
  return Object.entries(value).flatMap(([key, inner]) => flattened(inner, `${path}.${key}`));
}

function difference(before = "", after = "") {
  let at = 0;
  while (at < before.length && before[at] === after[at]) at++;
  const around = (text) => JSON.stringify(text.slice(Math.max(0, at - 40), at + 200));
  return `${around(before)} became ${around(after)}`;
}

/** Runs the agent by itself and through cliff, and compares the requests that carry its task. */
async function assertUnchanged(name, args, { files = {}, env = {}, allowed = /^$/, host }) {
  await using box = await workspace(name);
  await using internet = await startInternet(box);
  for (const [path, content] of Object.entries(files)) {
    box.write(path, typeof content === "string" ? content : JSON.stringify(content));
  }
  const sentBy = async (prefix) => {
    const { code, stdout, stderr } = await box.exec(
      [...prefix, `${box.home}/bin/${AGENTS[name].command}`, ...args],
      {
        cwd: box.cwd,
        env: { ...box.env, ...internet.env, ...env },
        signal: AbortSignal.timeout(120_000),
      },
    );
    assert.equal(code, 0, stdout.slice(-1000) + stderr.slice(-1000));
    if (prefix.length > 0) assert.match(stderr, /cliff: \d+ requests?, 0 cliffs/);
    assert.ok(internet.tunnels.splice(0).includes(`${host}:443`), `it went to ${host}`);
    const { path, headers, body } = internet.provider.requests.splice(0).find(isWork);
    const endToEnd = Object.fromEntries([...headers].filter(([key]) => !TRANSPORT.test(key)));
    // Claude Code's first block is for billing, and it divides the rest in more than one way.
    const prompt = name === "claude" && body.system.slice(1).map(({ text }) => text).join("\n\n");
    return new Map([
      ["path", path],
      ...flattened(prompt, "prompt"),
      ...flattened(endToEnd, "headers"),
      ...flattened(body, "body"),
    ]);
  };
  const direct = await sentBy([]);
  const proxied = await sentBy([...CLIFF, "run", "--"]);
  const differences = [...new Set([...direct.keys(), ...proxied.keys()])]
    .filter((key) => direct.get(key) !== proxied.get(key) && !allowed.test(key))
    .map((key) => `${key}: ${difference(direct.get(key), proxied.get(key))}`);
  assert.deepEqual(differences, []);
}

Deno.test("Claude Code sends a gateway the same", () =>
  assertUnchanged("claude", AGENTS.claude.start("Hello"), {
    env: { ANTHROPIC_BASE_URL: "https://gateway.example/anthropic" },
    host: "gateway.example",
  }));

Deno.test("Claude Code sends Anthropic the same, but for what it keeps from any base URL", () =>
  assertUnchanged("claude", AGENTS.claude.start("Hello"), {
    host: "api.anthropic.com",
    allowed:
      /^headers\.(?:anthropic-beta|x-claude-|x-client-request-id)|^body\.(?:system\.|metadata|diagnostics)/,
  }));

Deno.test("Codex sends OpenAI the same", () =>
  assertUnchanged("codex", AGENTS.codex.start("Hello"), {
    host: "api.openai.com",
    allowed: /^headers\.x-codex-installation-id$/,
  }));

const OPENCODE = [
  ["anthropic/claude-sonnet-4-5", "api.anthropic.com"],
  ["openai/gpt-5", "api.openai.com"],
  ["own/model", "api.deepseek.com"],
];
for (const [model, host] of OPENCODE) {
  Deno.test(`opencode sends ${host} the same, and reads no .env`, () => {
    const options = { baseURL: "https://api.deepseek.com/v1", apiKey: "made-up" };
    const own = { npm: "@ai-sdk/openai-compatible", options, models: { model: {} } };
    return assertUnchanged("opencode", ["run", "--pure", "-m", model, "Hello"], {
      files: {
        "project/opencode.json": { provider: { own } },
        "project/.env": "OPENAI_BASE_URL=https://gateway.example/v1",
      },
      env: { ANTHROPIC_API_KEY: "made-up", OPENAI_API_KEY: "made-up" },
      host,
    });
  });
}

const custom = (baseUrl, model) => ({
  baseUrl,
  api: "openai-completions",
  apiKey: "made-up",
  models: [{ id: "m", reasoning: true, ...model }],
});
const denied = { compat: { openRouterRouting: { data_collection: "deny" } } };
const PI = [
  ["openrouter.ai", { own: custom("https://openrouter.ai/api/v1", denied) }],
  ["api.deepseek.com", { own: custom("https://api.deepseek.com") }],
  ["api.moonshot.ai", { own: custom("https://api.moonshot.ai/v1/") }],
  ["gateway.example", {
    own: custom("https://api.moonshot.ai/v1", { baseUrl: "https://gateway.example/v1" }),
  }],
  ["api.anthropic.com", {}, "anthropic/claude-sonnet-4-5"],
  ["api.openai.com", {}, "openai/gpt-5"],
];
for (const [host, providers, model = "own/m"] of PI) {
  Deno.test(`pi sends ${host} the same`, () =>
    assertUnchanged("old_pi", ["--model", model, "-p", "Hello"], {
      files: { ".pi/agent/models.json": { providers } },
      env: { OPENAI_API_KEY: "made-up" },
      host,
    }));
}

const KEY = "OPENAI_API_KEY=made-up\nOPENAI_MODEL=qwen3-coder-plus\n";
const DASHSCOPE = "OPENAI_BASE_URL=https://dashscope.aliyuncs.com/compatible-mode/v1";
const QWEN_CASES = [
  ["~/.qwen/.env", "dashscope.aliyuncs.com", { ".qwen/.env": KEY + DASHSCOPE }],
  ["the project's .env", "gateway.example", {
    ".qwen/.env": KEY + DASHSCOPE,
    "project/.env": "OPENAI_BASE_URL=https://gateway.example/v1",
  }],
  ["no file", "dashscope.aliyuncs.com", { ".qwen/.env": KEY }],
];
for (const [place, host, files] of QWEN_CASES) {
  const settings = {
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: "openai" } },
  };
  Deno.test(`qwen sends ${host} the same, with its address in ${place}`, () =>
    assertUnchanged("qwen", ["-p", "Hello"], {
      files: { ".qwen/settings.json": settings, ...files },
      host,
    }));
}
