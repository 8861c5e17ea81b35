import assert from "node:assert/strict";
import { CLIFF, eventually, freePort, NOWHERE } from "../support/cliff.ts";
import { forwardProxy, gateway } from "../support/tls.ts";
import { workspace } from "./agents.ts";

/** Settings without which Claude Code cannot get through the gateway. */
const badge = (box, { ca }) => ({
  NODE_EXTRA_CA_CERTS: ca,
  CLAUDE_CODE_CLIENT_CERT: `${box.home}/employee.pem`,
  CLAUDE_CODE_CLIENT_KEY: `${box.home}/employee-locked.key`,
  CLAUDE_CODE_CLIENT_KEY_PASSPHRASE: "sesame",
  CLAUDE_CODE_MAX_RETRIES: "0",
});

Deno.test("through cliff, Claude Code's requests take the way that its settings gave them", async () => {
  await using box = await workspace("claude");
  using gate = await gateway(box, box.provider);
  const { url, log } = await forwardProxy(box);
  const tunnels = () => log.text.match(/CONNECT localhost/g)?.length ?? 0;
  const ways = [
    [{ HTTPS_PROXY: url }, true],
    [{ HTTP_PROXY: url }, true],
    [{ ALL_PROXY: url }, true],
    [{ https_proxy: url, HTTPS_PROXY: NOWHERE }, true],
    [{ HTTPS_PROXY: url, NO_PROXY: "other.test localhost" }, false],
    [{ HTTPS_PROXY: url, NO_PROXY: new URL(gate.url).host }, false],
    [{ HTTPS_PROXY: url, NO_PROXY: "localhost:1" }, true],
    [{ HTTPS_PROXY: url, NO_PROXY: ".localhost" }, false],
    [{ HTTPS_PROXY: url, NO_PROXY: "*.localhost" }, false],
    [{ HTTPS_PROXY: url, NO_PROXY: "LOCALHOST" }, false],
    [{ HTTPS_PROXY: url, NO_PROXY: "localhost", no_proxy: "other.test" }, true],
    [{ HTTPS_PROXY: url, NO_PROXY: "*" }, false],
  ];
  for (const [proxies, isProxied] of ways) {
    const env = { ...badge(box, gate), ...proxies, ANTHROPIC_BASE_URL: gate.url };
    box.write(".claude/settings.json", JSON.stringify({ env }));
    for (const prefix of [[], [...CLIFF, "run", "--"]]) {
      const before = tunnels();
      const options = { cwd: box.cwd, env: box.env };
      const { stdout, stderr } = await box.exec([...prefix, "claude", "-p", "Hello."], options);
      const label = `${JSON.stringify(proxies)} ${prefix.length > 0 ? "through cliff" : "alone"}`;
      assert.match(stdout, /All done/, label + stdout + stderr);
      assert.equal(tunnels() > before, isProxied, label);
    }
  }
});

Deno.test("a background session is served by the service, with the certificate in its settings", async () => {
  await using box = await workspace("claude");
  using gate = await gateway(box, box.provider);
  box.write(".claude/settings.json", JSON.stringify({ env: badge(box, gate) }));
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [box.env.ANTHROPIC_API_KEY] },
    projects: { [box.cwd]: { hasTrustDialogAccepted: true } },
  };
  box.write(".claude.json", JSON.stringify(state));
  const port = freePort();
  const flags = ["--port", `${port}`, "--anthropic-upstream", gate.url];
  box.spawn([...CLIFF, "serve", ...flags, "--service", `${box.home}/service/pid`]);
  const origin = `http://127.0.0.1:${port}`;
  await eventually(() => fetch(`${origin}/__cliff__/status`).then((r) => r.json(), () => {}));

  // The namespace ends the session and its supervisor with the test.
  const contained = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const script = 'claude --bg "Work in the background." > ../started 2>&1; sleep 60';
  const env = { ...box.env, ANTHROPIC_BASE_URL: origin };
  box.spawn([...contained, "sh", "-c", script], { cwd: box.cwd, env });
  await eventually(
    () =>
      box.provider.requests.some(({ messages }) =>
        /in the background\./.test(JSON.stringify(messages))
      ),
    () => box.read("started"),
  );
});
