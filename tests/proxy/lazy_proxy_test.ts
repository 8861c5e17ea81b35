import assert from "node:assert/strict";
import { CONVENTIONS } from "../../src/agents/registry.ts";
import { SILENT } from "../../src/base/system/log.ts";
import { LazyProxy } from "../../src/core/server/lazy_proxy.ts";
import { withDefaults } from "../../src/core/settings/resolve.ts";
import { NOWHERE } from "../support/cliff.ts";

function start() {
  const proxy = new LazyProxy(withDefaults({ store: ":memory:" }), SILENT, CONVENTIONS);
  const upstreams = { anthropic: NOWHERE, openai: NOWHERE, chatgpt: NOWHERE };
  return { proxy, listener: proxy.listen(upstreams, () => undefined) };
}

Deno.test("requests that come before the proxy is loaded are answered, under its secret", async () => {
  const { proxy, listener } = start();
  assert.equal(proxy.loaded, undefined);
  const statusWith = async (secret) => {
    const headers = { authorization: `Bearer ${secret}` };
    const response = await fetch(`${listener.origin}/__cliff__/conversations`, { headers });
    await response.body.cancel();
    return response.status;
  };
  assert.deepEqual(await Promise.all([proxy.secret, "other"].map(statusWith)), [200, 401]);
  assert.equal(proxy.loaded, await proxy.load());
  await listener.drain(2000);
  await proxy.close();
});

Deno.test("a proxy that was never needed closes without loading", async () => {
  const { proxy, listener } = start();
  await listener.drain(2000);
  proxy.loadSoon();
  await proxy.close();
  assert.equal(proxy.loaded, undefined);
});
