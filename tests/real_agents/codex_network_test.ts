import assert from "node:assert/strict";
import { CLIFF, NOWHERE } from "../support/cliff.ts";
import { forwardProxy, tlsProvider } from "../support/tls.ts";
import { AGENTS, workspace } from "./agents.ts";
import { CODEX_OFFLINE } from "./drivers/codex.ts";

/** Checks that Codex gets its answer from `provider`, alone and then through cliff. */
async function assertBothWork(box, provider, wrapper = [], afterEach = () => {}) {
  const config = `model = "gpt-5.5"
model_provider = "company"
${CODEX_OFFLINE}[model_providers.company]
name = "company"
base_url = "${provider.url}/v1"
env_key = "CODEX_API_KEY"
request_max_retries = 0
stream_max_retries = 0`;
  box.write(".codex/config.toml", config);
  for (const prefix of [[], [...CLIFF, "run", "--"]]) {
    const command = [...wrapper, ...prefix, "codex", ...AGENTS.codex.start("Hello.")];
    const options = { cwd: box.cwd, env: box.env, signal: AbortSignal.timeout(60_000) };
    const { code, stderr } = await box.exec(command, options);
    assert.equal(code, 0, `${prefix.length > 0 ? "through cliff" : "alone"}: ${stderr}`);
    afterEach();
  }
}

Deno.test("Codex works through cliff behind an authority in the system's store", async () => {
  await using box = await workspace("codex");
  await using provider = await tlsProvider(box, "corporate");
  box.write("certs/ca-certificates.crt", box.read("corporate-ca.pem"));
  const mounted = 'mount --bind ~/certs /etc/ssl/certs && exec "$@"';
  await assertBothWork(box, provider, ["unshare", "--mount", "sh", "-c", mounted, "sh"]);
});

Deno.test("Codex works through cliff with the proxy and the authority in its .env", async () => {
  await using box = await workspace("codex");
  await using provider = await tlsProvider(box, "corporate");
  const { url, log } = await forwardProxy(box);
  box.write(".codex/.env", `HTTPS_PROXY=${url}\nSSL_CERT_FILE=${provider.ca}\n`);
  // The file beats the environment.
  box.env.HTTPS_PROXY = NOWHERE;
  await assertBothWork(box, provider, [], () => {
    assert.match(log.text, /CONNECT localhost/);
    log.text = "";
  });
});
