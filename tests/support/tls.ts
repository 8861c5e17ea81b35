// Stand-ins for a company's network: an authority, a provider on TLS, a gateway and a forward proxy.

import assert from "node:assert/strict";
import { connect } from "node:net";
import { createServer } from "node:tls";
import { collect, eventually, freePort } from "./cliff.ts";
import { startProvider } from "./provider.ts";

/** Writes an authority, `NAME-ca.pem`, and a certificate for localhost that it signed. */
export async function certificate(box, name) {
  const key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
  const { code, stderr } = await box.exec([
    "sh",
    "-ec",
    `
    openssl req -x509 ${key} -keyout ${name}-ca.key -out ${name}-ca.pem -subj /CN=${name}
    openssl req -x509 ${key} -keyout ${name}.key -out ${name}.pem -subj /CN=localhost \
      -CA ${name}-ca.pem -CAkey ${name}-ca.key \
      -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
    openssl pkcs8 -topk8 -in ${name}.key -out ${name}-locked.key -passout pass:sesame
    openssl ec -aes256 -in ${name}.key -out ${name}-legacy.key -passout pass:sesame`,
  ]);
  assert.equal(code, 0, stderr);
  return { cert: box.read(`${name}.pem`), key: box.read(`${name}.key`) };
}

/** A provider on TLS, which offers HTTP/2, and the path of its authority. */
export async function tlsProvider(box, name) {
  const provider = startProvider({ tls: await certificate(box, name) });
  return {
    ...provider,
    url: `https://localhost:${provider.port}`,
    ca: `${box.home}/${name}-ca.pem`,
  };
}

/** A gateway to a plain `provider`, which admits only the certificate `employee.pem`. */
export async function gateway(box, provider) {
  await certificate(box, "employee");
  const sockets = new Set();
  const server = createServer({
    ...await certificate(box, "gateway"),
    ca: box.read("employee-ca.pem"),
    requestCert: true,
    rejectUnauthorized: true,
  }, (socket) => {
    const inner = connect(provider.port, "127.0.0.1");
    for (const end of [socket, inner]) sockets.add(end.on("error", () => {}));
    socket.pipe(inner).pipe(socket);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `https://localhost:${server.address().port}`,
    ca: `${box.home}/gateway-ca.pem`,
    [Symbol.dispose]() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}

/** A forward proxy that lasts as long as the box, and its log. */
export async function forwardProxy(box) {
  const port = freePort();
  const config = box.write("tinyproxy.conf", `Port ${port}\nListen 127.0.0.1\nLogLevel Info\n`);
  const log = collect(box.spawn(["tinyproxy", "-d", "-c", config], { stderr: "null" }).stdout);
  await eventually(() => log.text.includes("Accepting connections"));
  return { url: `http://127.0.0.1:${port}`, log };
}
