import type { Provider } from "../../core/dialects/dialect.ts";
import type { Network } from "../../core/upstreams/network.ts";
import type { PlatformName } from "../../core/upstreams/providers.ts";
import type { AwsLogin } from "../../core/upstreams/signer.ts";

/** A client's own address, or the reason why cliff cannot tell it. Only a flag settles a doubt. */
export type BaseUrl = string | { doubt: string };

/** What to add to an agent that can take it. */
export interface Extras {
  statusLine?: boolean;
  /** With it, the agent gets the recall tool. It must stay off command lines. */
  recallToken?: string;
}

/** The recall tool's MCP server, on the proxy that has this base URL. */
export function recallUrl(baseUrl: string): string {
  return new URL("/__cliff__/recall", baseUrl).href;
}

/** What an agent's adapter is given. */
export interface Launch extends Extras {
  /** The agent's own arguments. */
  args: readonly string[];
  env: Readonly<Record<string, string>>;
  cwd: string;
  /** In shadow mode the agent must send what it would have sent without cliff. */
  isShadow?: boolean;
  /**
   * The base URL to give the agent for a provider. `own` is the one that it has now, which becomes
   * the upstream unless the user named one.
   */
  route(provider: Provider, own: BaseUrl | undefined): Promise<string>;
  /** The same for an address that belongs to one of several providers, and that nothing overrides. */
  routeTo(own: string): Promise<string>;
  /** The same for a platform. What follows that base URL in a path is appended to the upstream. */
  routePlatform(platform: PlatformName, own: BaseUrl | undefined): Promise<string>;
  /**
   * Has the proxy sign requests to Bedrock with this login. It gives the path to add to the base
   * URL, which is a secret and must stay off command lines.
   */
  signWith(login: AwsLogin): Promise<string>;
  /** Has the proxy reach providers as the agent would have, if its environment does not say it all. */
  useNetwork(network: Network): void;
  /** Writes a private file that lasts as long as the command, and gives its path. */
  tempFile(name: string, text: string): string;
  /** The same for an extra, such as "the status line". If it fails, the user is told what is missing. */
  optionalFile(extra: string, name: string, text: string): string | undefined;
}

/** How to start the agent so that its requests come to the proxy. */
export interface Routed {
  args?: string[];
  env?: Record<string, string>;
  /** Why its requests will go around the proxy, to be said before it starts. */
  warning?: string;
}

/** A client that needs more than the base-URL variables. */
export interface Launcher {
  /** Its command, and its npm package for `npx` and the like. */
  names: readonly string[];
  route(launch: Launch): Promise<Routed>;
}
