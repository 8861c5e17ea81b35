// The one way to ask where an agent's requests go. `run`, `best-of`, `doctor`, `enable` and
// `disable` know no more of an agent than this.

import type { Provider } from "../../core/dialects/dialect.ts";
import type { NetworkOf } from "../../core/server/server.ts";
import type { Network } from "../../core/upstreams/network.ts";
import type { PlatformName } from "../../core/upstreams/providers.ts";
import type { AwsLogin } from "../../core/upstreams/sigv4.ts";

export type Environment = Readonly<Record<string, string>>;

export interface Launcher {
  /** What people call it. */
  title: string;
  /** Its command, and then its npm package for `npx` and the like. */
  names: readonly [string, ...string[]];
  /** It only reads. Settings that it cannot make sense of throw a `UserError`. */
  routing(start: Start): Routing | Promise<Routing>;

  // The rest matters only to the service, under which the user starts the agent.

  /** The user's own files that may hold an address. `disable` names the lines that point at cliff. */
  addressFiles?(env: Environment): { path: string; provider: Provider }[];
  /** Files whose addresses a variable in the shell would hide. `enable` then leaves it unset. */
  envFiles?(start: Start): Promise<EnvFile[]>;
  /** The proxy and certificates in its own settings, for the requests that are its own. */
  networkOf?(env: Environment): Promise<NetworkOf>;
  /** Variables that hold paths, which the service must keep for `networkOf`. */
  pathVariables?: readonly string[];
  /** The edit that would put cliff in its status line, unless none is needed or possible. */
  howToAddStatusLine?(env: Environment): Promise<string | undefined>;
}

/** How the agent is to be started. */
export interface Start {
  /** The word that starts it, unless a wrapper such as `npx` is to find it. */
  program?: string;
  /** Its own arguments. */
  args: readonly string[];
  env: Environment;
  cwd: string;
  /** The service serves every folder, so no project's settings may choose its provider. */
  isForService?: boolean;
}

/** Variables that a tool may take from a file. */
export interface EnvFile {
  path: string;
  variables: Readonly<Record<string, string | undefined>>;
}

/** Where an agent's requests go, and what it takes to bring them to the proxy. */
export interface Routing {
  /** With none and no obstacle, the command uses no model, and `run` says nothing of it. */
  endpoints: readonly Endpoint[];
  obstacles?: readonly Obstacle[];
  /** How it reaches its providers, if its environment does not say it all. */
  network?: Network;
  /** Without this, it is started just as the user gave it. */
  launch?(run: Run): Launch | Promise<Launch>;
}

/** A client's own address, or the reason why cliff cannot tell it. Only a flag settles a doubt. */
export type BaseUrl = string | { doubt: string };

/** One address that the agent sends requests to. */
export interface Endpoint {
  /** Undefined for a provider that only the agent's settings name. No flag overrides that one. */
  provider?: Provider | PlatformName;
  /** The address that it has now, if not the usual one. It becomes the upstream. */
  own?: BaseUrl;
  /** How it takes another address outside `cliff run`. Undefined if it takes none. */
  setBy?: ByVariable | BySetting | { onlyRunBecause: string };
  /** It is not in use now, but the user can change to it during a run. */
  isSpare?: boolean;
  /** A ChatGPT login may come this way too. */
  takesChatgpt?: boolean;
  /** The proxy signs its requests with this. Its new address then holds a secret. */
  signWith?: AwsLogin;
}

/** `enable` sets the SDKs' variables, and those of platforms. */
export interface ByVariable {
  variable: string;
  /** What must still hold in a shell for the variable to do no harm. */
  conditions?: Condition[];
  /** Where the agent goes without it, if that is not the platform's usual upstream. */
  implied?: string;
}

/** Another variable has this value; with none given, it has any but the empty one. */
export interface Condition {
  name: string;
  value?: string;
}

/** An edit that is the user's to make. */
export interface BySetting {
  /** With `{origin}` in the place of the proxy's. */
  setting: string;
  /** Completes "put this …". */
  place: string;
  /** Why a variable will not do. */
  because: string;
}

/** Something that the user must hear before the agent starts. */
export interface Obstacle {
  /** cliff does not start it; its requests will, or may, go around the proxy; or it works less well. */
  effect: "stops" | "bypasses" | "mayBypass" | "hampers";
  text: string;
  cure: string;
}

/** What `cliff run` is asked to add to an agent that can take it. */
export interface Extras {
  statusLine?: boolean;
  /** With it, the agent gets the recall tool. It must stay off command lines. */
  recallToken?: string;
}

/** The proxy that has been started for an agent. */
export interface Run extends Extras {
  /** The base URL to give the agent in the place of one of its endpoints. */
  addressOf(endpoint: Endpoint): string;
  /** In shadow mode the agent must send what it would have sent without cliff. */
  isShadow: boolean;
  /** Writes a private file that lasts as long as the command, and gives its path. */
  tempFile(name: string, text: string): string;
  /** The same for an extra, such as "the status line". If it fails, the user is told what is missing. */
  optionalFile(extra: string, name: string, text: string): string | undefined;
}

/** What to change so that the agent's requests come to the proxy. */
export interface Launch {
  /** In the place of its own. */
  args?: string[];
  /** Added to its environment. */
  env?: Record<string, string>;
}

/** The routing of an agent that cliff will not start. */
export function refused(text: string, cure: string): Routing {
  return { endpoints: [], obstacles: [{ effect: "stops", text, cure }] };
}

/** The routing of an agent that starts as it is, with none of its requests coming to the proxy. */
export function bypassing(text: string, cure: string): Routing {
  return { endpoints: [], obstacles: [{ effect: "bypasses", text, cure }] };
}

/** The recall tool's MCP server, on the proxy that has this base URL. */
export function recallUrl(baseUrl: string): string {
  return new URL("/__cliff__/recall", baseUrl).href;
}
