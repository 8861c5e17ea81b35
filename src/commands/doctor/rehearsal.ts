// What `cliff run -- AGENT` would do, learnt from the agent's own adapter with nothing started.

import type { Provider } from "../../core/dialects/dialect.ts";
import type { Network } from "../../core/upstreams/network.ts";
import {
  PROVIDERS,
  type RootName,
  type Upstreams,
  usualUpstream,
} from "../../core/upstreams/providers.ts";
import { adopt, adoptPlatform } from "../launch/adopt.ts";
import { routeCommand } from "../launch/command.ts";

/** One place where an agent's requests would end up. */
export interface Destination {
  /** Undefined for a provider that only the agent's own settings name. */
  upstream: keyof Upstreams | undefined;
  /** It may hold a credential. */
  url: string;
  /** The base URL that the agent has without `cliff run`. */
  own: string | undefined;
  /** An upstream in cliff's settings takes the place of `own`. */
  isOverridden: boolean;
}

export interface Rehearsal {
  destinations: Destination[];
  network: Network | undefined;
}

/** Given to the adapter in the place of the proxy's address. Nothing is ever sent there. */
const STAND_IN = "http://127.0.0.1:1";

/** Throws whatever would stop `run`. `named` are the upstreams in cliff's settings. */
export async function rehearse(agent: string, named: Upstreams): Promise<Rehearsal> {
  const rehearsal: Rehearsal = { destinations: [], network: undefined };
  const record = (destination: Destination) => {
    const { upstream, url } = destination;
    const isKnown = rehearsal.destinations.some((it) => it.upstream === upstream && it.url === url);
    if (!isKnown) rehearsal.destinations.push(destination);
  };
  await routeCommand([agent], {
    env: Deno.env.toObject(),
    cwd: Deno.cwd(),
    async route(provider, given) {
      const adopted = given && !named[provider] ? (await adopt(provider, given)).upstreams : {};
      const own = typeof given === "string" ? given : undefined;
      for (const upstream of upstreamsFor(agent, provider, named.openai ?? adopted.openai)) {
        const url = named[upstream] ?? adopted[upstream] ?? PROVIDERS[upstream].address;
        record({ upstream, url, own, isOverridden: Boolean(own && named[provider]) });
      }
      return STAND_IN;
    },
    async routeTo(own) {
      const url = (await adopt("openai", own)).upstreams.openai ?? PROVIDERS.openai.address;
      record({ upstream: undefined, url, own, isOverridden: false });
      return STAND_IN;
    },
    async routePlatform(platform, given) {
      const own = typeof given === "string" ? given : undefined;
      const url = named[platform] ?? await adoptPlatform(platform, given) ??
        usualUpstream(platform) ?? "";
      record({ upstream: platform, url, own, isOverridden: Boolean(own && named[platform]) });
      return STAND_IN;
    },
    signWith: () => Promise.resolve(""),
    useNetwork: (network) => rehearsal.network = network,
    tempFile: (name) => name,
    optionalFile: (_extra, name) => name,
  });
  return rehearsal;
}

/** A ChatGPT login has an upstream of its own, unless one is set for OpenAI. */
function upstreamsFor(
  agent: string,
  provider: Provider,
  openai: string | undefined,
): RootName[] {
  const mayHaveLogin = provider === "openai" && !openai && ["codex", "pi"].includes(agent);
  return mayHaveLogin ? [provider, "chatgpt"] : [provider];
}
