import { causeOf } from "../../base/system/errors.ts";
import { withoutCredentials } from "../../core/upstreams/addresses.ts";
import { HttpClients } from "../../core/upstreams/http_client.ts";
import type { Network } from "../../core/upstreams/network.ts";
import { type Finding, ok, problem } from "./finding.ts";

const WAIT_MS = 10_000;

/** Reaches an upstream by the agent's network, with no key. Any answer shows that the way is open. */
export async function checkReachable(
  agent: string,
  upstream: string,
  network: Network | undefined,
): Promise<Finding> {
  const url = withoutCredentials(upstream);
  const clients = new HttpClients(network);
  try {
    const signal = AbortSignal.timeout(WAIT_MS);
    await clients.fetch(new URL(url), { method: "HEAD", redirect: "manual", signal });
    return ok(agent, `${url} answers`);
  } catch (error) {
    const cause = causeOf(error instanceof Error && error.cause || error);
    return problem(
      agent,
      `${url} does not answer: ${cause.split(": ").at(-1)}`,
      "check the address; behind a company's proxy, set HTTPS_PROXY and NODE_EXTRA_CA_CERTS",
    );
  } finally {
    clients.close();
  }
}
