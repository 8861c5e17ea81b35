// What `doctor --json` says of a set-up, and what `enable` says and puts in the profile.

import { NOWHERE, ROOT, scratch } from "../support/cliff.ts";
import { enabler } from "../support/service.ts";
import { assertGolden } from "./golden.ts";

const AGENTS = ["claude", "codex", "opencode", "pi", "qwen", "gemini"];
const gemini = (selectedType) => JSON.stringify({ security: { auth: { selectedType } } });

const SET_UPS = {
  plain: {},
  gateways: {
    env: { ANTHROPIC_BASE_URL: `${NOWHERE}/a`, OPENAI_BASE_URL: `${NOWHERE}/b/v1` },
    files: {
      ".claude/settings.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: `${NOWHERE}/c` } }),
      ".codex/config.toml":
        `model_provider = "own"\nmodel_providers.own.base_url = "${NOWHERE}/d/v1"`,
      ".config/opencode/opencode.json": JSON.stringify({
        provider: { own: { options: { baseURL: `${NOWHERE}/e/v1` } } },
      }),
      ".pi/agent/models.json": JSON.stringify({ providers: { own: { baseUrl: `${NOWHERE}/f` } } }),
      ".gemini/settings.json": gemini("gemini-api-key"),
    },
  },
  clouds: {
    env: {
      CLAUDE_CODE_USE_BEDROCK: "1",
      AWS_REGION: "eu-west-1",
      AWS_BEARER_TOKEN_BEDROCK: "made-up",
      ANTHROPIC_BEDROCK_BASE_URL: `${NOWHERE}/bedrock`,
      GOOGLE_VERTEX_BASE_URL: `${NOWHERE}/vertex`,
    },
    files: { ".gemini/settings.json": gemini("vertex-ai") },
  },
  obstacles: {
    env: { CLAUDE_CODE_USE_FOUNDRY: "1", OPENAI_API_KEY: "sk-or-made-up" },
    files: {
      ".codex/config.toml": 'model_provider = "ollama"',
      ".qwen/.env": `OPENAI_BASE_URL=${NOWHERE}/q/v1`,
    },
  },
};

for (const [name, { env = {}, files = {} }] of Object.entries(SET_UPS)) {
  // The profile's block and the service's manager are those of Linux.
  const ignore = Deno.build.os !== "linux";
  Deno.test(`doctor and enable treat the set-up "${name}" as recorded`, { ignore }, async () => {
    await using box = scratch();
    for (const agent of AGENTS) box.write(`bin/${agent}`, "#!/bin/sh\n", 0o755);
    for (const [path, text] of Object.entries(files)) box.write(path, text);
    const service = enabler(box);
    const shell = { PATH: `${box.home}/bin:/usr/bin:/bin`, CLIFF_PORT: `${service.port}`, ...env };
    const doctor = async () => {
      const { findings } = JSON.parse(
        (await box.cliff(["doctor", "--json"], { env: shell })).stdout,
      );
      return findings.filter(({ topic }) => AGENTS.includes(topic)).map((it) => JSON.stringify(it));
    };

    const before = await doctor();
    const { stdout, stderr } = await service.enable([], shell);
    const said = ["# doctor", ...before, "# enable", stdout + stderr, "# profile"];
    said.push(box.read(".bashrc"), "# doctor, with the service", ...await doctor());

    const ports = RegExp([0, 1, 2].map((n) => `\\b${service.port + n}\\b`).join("|"), "g");
    const portable = said.join("\n").replaceAll(box.home, "~")
      .replaceAll(Deno.execPath(), "deno").replaceAll(ROOT, "")
      .replace(ports, (port) => `PORT+${port - service.port}`).replace(/pid \d+/g, "pid PID");
    assertGolden(`set_up_${name}.txt`, [portable]);
  });
}
