import assert from "node:assert/strict";
import { collect, eventually, freePort, scratch } from "../support/cliff.ts";
import { Conversation } from "../support/conversation.ts";
import { startProvider } from "../support/provider.ts";

/** A certificate authority, and a provider on TLS whose certificate it signed. */
async function tlsProvider(box, name) {
  const key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
  const { code, stderr } = await box.exec([
    "sh",
    "-ec",
    `
    openssl req -x509 ${key} -keyout ${name}-ca.key -out ${name}-ca.pem -subj /CN=${name}
    openssl req -x509 ${key} -keyout ${name}.key -out ${name}.pem -subj /CN=localhost \
      -CA ${name}-ca.pem -CAkey ${name}-ca.key \
      -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE`,
  ]);
  assert.equal(code, 0, stderr);
  const provider = startProvider({
    tls: { cert: box.read(`${name}.pem`), key: box.read(`${name}.key`) },
  });
  return {
    ...provider,
    url: `https://localhost:${provider.port}`,
    ca: `${box.home}/${name}-ca.pem`,
  };
}

const answer = async (box, { url }, env) =>
  await (await box.serve(url, [], { env })).send(new Conversation("chat"));

Deno.test("an extra certificate authority is trusted beside the roots that the runtime has", async () => {
  await using box = scratch();
  await using corporate = await tlsProvider(box, "corporate");
  await using other = await tlsProvider(box, "other");
  const untrusted = await answer(box, corporate, {});
  assert.equal(untrusted.status, 502);
  assert.match(untrusted.text, /localhost.*certificate/);
  for (const variable of ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"]) {
    assert.equal(
      (await answer(box, corporate, { [variable]: corporate.ca })).status,
      200,
      variable,
    );
  }
  // No public root can be reached offline, so the runtime's root store is given one of ours.
  const roots = { DENO_CERT: other.ca };
  assert.equal(
    (await answer(box, other, { ...roots, REQUESTS_CA_BUNDLE: corporate.ca })).status,
    200,
  );
});

Deno.test("HTTPS_PROXY is used, except for hosts in NO_PROXY", async () => {
  await using box = scratch();
  await using provider = await tlsProvider(box, "corporate");
  const port = freePort();
  const config = box.write("tinyproxy.conf", `Port ${port}\nListen 127.0.0.1\nLogLevel Info\n`);
  const log = collect(box.spawn(["tinyproxy", "-d", "-c", config], { stderr: "null" }).stdout);
  await eventually(() => log.text.includes("Accepting connections"));
  const env = { NODE_EXTRA_CA_CERTS: provider.ca, HTTPS_PROXY: `http://127.0.0.1:${port}` };

  assert.equal((await answer(box, provider, { ...env, NO_PROXY: "localhost" })).status, 200);
  assert.doesNotMatch(log.text, /CONNECT localhost/);
  assert.equal((await answer(box, provider, env)).status, 200);
  await eventually(() => log.text.includes(`CONNECT localhost:${provider.port}`));
});
