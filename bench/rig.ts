// The servers under test, each in a process of its own.

import assert from "node:assert/strict";
import { build } from "../scripts/build/program.ts";
import { succeeds } from "../src/base/system/processes.ts";
import { eventually, freePort, ROOT, scratch } from "../tests/support/cliff.ts";

const NGINX = "/usr/sbin/nginx";

export async function startRig() {
  const box = scratch();
  const cliff = `${box.home}/bin/cliff`;
  await build(`${box.home}/bin`, Deno.build.target);
  const deno = (file, ...args) => [Deno.execPath(), "run", "-A", `${ROOT}bench/${file}`, ...args];

  async function start(commandFor) {
    const port = freePort();
    const child = box.spawn(commandFor(`${port}`), { stdout: "null", stderr: "null" });
    await eventually(() =>
      Deno.connect({ port }).then((socket) => socket.close() ?? true, () => false)
    );
    const stop = () => child.kill("SIGTERM") ?? child.status;
    return { url: `http://127.0.0.1:${port}`, pid: child.pid, [Symbol.asyncDispose]: stop };
  }

  const direct = await start((port) => deno("provider.ts", port));
  const upstreams = ["anthropic", "openai", "gemini"].flatMap((
    name,
  ) => [`--${name}-upstream`, direct.url]);
  const startRelay = () => start((port) => deno("relay.ts", port, direct.url));
  const startCliff = () => start((port) => [cliff, "serve", "--port", port, ...upstreams]);
  const nginxConfig = (port) =>
    `daemon off; master_process off; pid nginx.pid; events {} http {
    access_log off; client_max_body_size 0; client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path a; uwsgi_temp_path b; scgi_temp_path c;
    upstream provider { server ${new URL(direct.url).host}; keepalive 64; }
    server { listen 127.0.0.1:${port}; location / { proxy_pass http://provider; proxy_http_version 1.1;
      proxy_set_header Connection ""; proxy_buffering off; proxy_request_buffering off; } } }`;
  const routes = { direct, relay: await startRelay(), cliff: await startCliff() };
  if (await succeeds([NGINX, "-v"])) {
    const args = ["-p", box.home, "-e", "stderr", "-c"];
    routes.nginx = await start((
      port,
    ) => [NGINX, ...args, box.write("nginx.conf", nginxConfig(port))]);
  }

  return {
    box,
    cliff,
    routes,
    upstreams,
    startRelay,
    startCliff,
    /** Fails unless the provider's last request was valid and had the history's newest turn. */
    async check({ newest }) {
      const response = await fetch(`${direct.url}/check`, { method: "POST", body: newest });
      assert.equal(await response.text(), "");
    },
    [Symbol.asyncDispose]: box[Symbol.asyncDispose],
  };
}

/** Milliseconds from sending a request to the end of its answer. */
export async function timed({ url }, path, body, headers) {
  const started = performance.now();
  const response = await fetch(url + path, { method: "POST", body, headers });
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return performance.now() - started;
}

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => quantile(values, 0.5);
