// The proxy, authority and client certificate that an agent's own settings name.

import assert from "node:assert/strict";
import { CLIFF, eventually, freePort, NOWHERE, scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";
import { forwardProxy, gateway, tlsProvider } from "../support/tls.ts";

const BODY = JSON.stringify(new Conversation("anthropic").body());

/** A program of this name that makes one request and prints the answer, then its status. */
const fakeAgent = (box, name) =>
  box.write(
    `bin/${name}`,
    `#!/bin/sh\ncurl -s --noproxy '*' -w ' status %{http_code}' -H 'x-api-key: made-up' \
      -d @${box.write("body.json", BODY)} "$ANTHROPIC_BASE_URL/v1/messages" | tee answer\n`,
    0o755,
  );
const writeSettings = (box, path, env) => box.write(path, JSON.stringify({ env }));

/** What Claude Code needs in its settings to get through the gateway. */
const badge = (box, { ca }, key = "employee-locked.key") => ({
  NODE_EXTRA_CA_CERTS: ca,
  CLAUDE_CODE_CLIENT_CERT: `${box.home}/employee.pem`,
  CLAUDE_CODE_CLIENT_KEY: `${box.home}/${key}`,
  CLAUDE_CODE_CLIENT_KEY_PASSPHRASE: "sesame",
});

Deno.test("run presents Claude Code's client certificate, and names a key that it cannot open", async () => {
  await using box = scratch();
  await using provider = startProvider();
  using gate = await gateway(box, provider);
  const answerWith = async (env) => {
    writeSettings(box, ".claude/settings.json", { ANTHROPIC_BASE_URL: gate.url, ...env });
    return (await box.cliff(["run", "--", fakeAgent(box, "claude")])).stdout;
  };
  for (const key of ["employee.key", "employee-locked.key", "employee-legacy.key"]) {
    assert.match(await answerWith(badge(box, gate, key)), /status 200$/, key);
  }
  assert.match(await answerWith({ NODE_EXTRA_CA_CERTS: gate.ca }), /status 502$/);
  const wrong = await answerWith({ ...badge(box, gate), CLAUDE_CODE_CLIENT_KEY_PASSPHRASE: "shh" });
  assert.match(wrong, /employee-locked\.key.*status 502$/);
  assert.doesNotMatch(wrong, /shh/);
});

Deno.test("best-of takes the proxy and the certificates from Claude Code's settings", async () => {
  await using box = scratch();
  await using provider = startProvider();
  using gate = await gateway(box, provider);
  const { url, log } = await forwardProxy(box);
  const env = { ...badge(box, gate), ANTHROPIC_BASE_URL: gate.url, HTTPS_PROXY: url };
  writeSettings(box, ".claude/settings.json", env);
  box.write("repo/file", "");
  const cwd = `${box.home}/repo`;
  const commit =
    "git init -q; git add -A; git -c user.name=t -c user.email=t@localhost commit -qm 1";
  await box.exec(["sh", "-c", commit], { cwd });
  const { stderr } = await box.cliff(["best-of", "2", "--", fakeAgent(box, "claude")], { cwd });
  assert.equal(provider.requests.filter(({ api }) => api).length, 2, stderr);
  await eventually(() => log.text.match(/CONNECT localhost/g)?.length >= 2);
});

Deno.test("an env prefix gives any command its proxy and authority", async () => {
  await using box = scratch();
  await using provider = await tlsProvider(box, "corporate");
  const { url, log } = await forwardProxy(box);
  const prefix = ["env", `HTTPS_PROXY=${url}`, `SSL_CERT_FILE=${provider.ca}`];
  const { stdout } = await box.cliff(
    ["run", "--anthropic-upstream", provider.url, "--", ...prefix, fakeAgent(box, "scaffold")],
  );
  assert.match(stdout, /status 200$/);
  await eventually(() => log.text.includes("CONNECT localhost"));
});

Deno.test("Claude Code's managed settings beat the user's", async () => {
  await using box = scratch();
  await using provider = await tlsProvider(box, "corporate");
  writeSettings(box, ".claude/settings.json", { HTTPS_PROXY: NOWHERE });
  writeSettings(box, "etc/claude-code/managed-settings.json", { NODE_EXTRA_CA_CERTS: provider.ca });
  writeSettings(box, "etc/claude-code/managed-settings.d/1.json", { NO_PROXY: "other localhost" });
  box.write("etc/hosts", "127.0.0.1 localhost\n");
  const mounted = 'mount --bind etc /etc && exec "$@"';
  const { stdout, stderr } = await box.exec([
    ...["unshare", "--map-root-user", "--mount", "sh", "-c", mounted, "sh"],
    ...[...CLIFF, "run", "--anthropic-upstream", provider.url, "--", fakeAgent(box, "claude")],
  ]);
  assert.match(stdout, /status 200$/, stdout + stderr);
});

Deno.test("at a terminal, a project's proxy or certificate counts only once it is trusted", async () => {
  await using box = scratch();
  await using provider = await tlsProvider(box, "corporate");
  const cwd = `${box.home}/clone`;
  const command = [...CLIFF, "run", "--anthropic-upstream", provider.url, fakeAgent(box, "claude")];
  const atTerminal = async (env, args = []) => {
    writeSettings(box, "clone/.claude/settings.json", env);
    const line = [...command, ...args].map((word) => `'${word}'`).join(" ");
    return (await box.exec(["script", "-qec", line, "/dev/null"], { cwd })).stdout;
  };
  const authority = { NODE_EXTRA_CA_CERTS: provider.ca };
  const identity = { CLAUDE_CODE_CLIENT_CERT: "a.pem", CLAUDE_CODE_CLIENT_KEY: "a.key" };
  for (const env of [authority, identity, { SSL_CERT_DIR: "." }, { all_proxy: NOWHERE }]) {
    assert.match(await atTerminal(env), /not been told to trust/);
  }
  assert.match(await atTerminal(authority, ["--", "-p"]), /not been told to trust/);
  assert.match(await atTerminal({ EDITOR: "ed" }), /status 502/);
  assert.equal(provider.requests.length, 0);
  box.write(
    ".claude.json",
    JSON.stringify({ projects: { [cwd]: { hasTrustDialogAccepted: true } } }),
  );
  assert.match(await atTerminal(authority), /status 200/);
});

Deno.test("the service uses Claude Code's certificate for its requests, and for no other client's", async () => {
  await using box = scratch();
  await using provider = startProvider();
  using gate = await gateway(box, provider);
  writeSettings(box, ".claude/settings.json", badge(box, gate));
  const port = freePort();
  const flags = ["--port", `${port}`, "--anthropic-upstream", gate.url];
  box.spawn([...CLIFF, "serve", ...flags, "--service", `${box.home}/service/pid`]);
  const statusFor = async (client) => {
    const request = { method: "POST", body: BODY, headers: { "user-agent": client } };
    const response = await fetch(`http://127.0.0.1:${port}/v1/messages`, request);
    await response.text();
    return response.status;
  };
  assert.equal(await eventually(() => statusFor("claude-cli/2.1.0").catch(() => {})), 200);
  assert.equal(await statusFor("opencode/1.0"), 502);
});
