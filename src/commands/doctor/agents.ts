// Whether an agent would be routed, and where its key would go. No key's text leaves this file.

import { AGENTS } from "../../agents/registry.ts";
import { installedPackage } from "../../agents/shared/installed.ts";
import type { Endpoint, Launcher, Obstacle } from "../../agents/shared/launcher.ts";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { probe } from "../../core/server/probe.ts";
import { isSameApi, pointsAt, withoutCredentials } from "../../core/upstreams/addresses.ts";
import { HttpClients } from "../../core/upstreams/http_client.ts";
import type { Network } from "../../core/upstreams/network.ts";
import {
  type ProviderName,
  PROVIDERS,
  slugOf,
  type Upstreams,
  usualUpstream,
} from "../../core/upstreams/providers.ts";
import { route } from "../../core/upstreams/route.ts";
import { adoptEndpoint } from "../launch/adopt.ts";
import { routingOf } from "../launch/command.ts";
import { unroutedAgents } from "../service/agents.ts";
import { Instance } from "../service/instance.ts";
import { type Finding, ok, problem, warning } from "./findings.ts";

const ONLINE_WAIT_MS = 10_000;

/** One place where an agent's requests would end up. */
interface Destination {
  /** Undefined for a provider that only the agent's own settings name. */
  provider: ProviderName | undefined;
  /** It may hold a credential. */
  url: string;
  /** The base URL that the agent has without `cliff run`. */
  own: string | undefined;
  /** An upstream in cliff's settings takes the place of `own`. */
  isOverridden: boolean;
}

/** `named` are the upstreams in cliff's settings. */
export async function checkAgent(
  launcher: Launcher,
  named: Upstreams,
  online: boolean,
): Promise<Finding[]> {
  const [agent] = launcher.names;
  try {
    const { endpoints, obstacles, network } = await routingOf([agent], Deno.cwd());
    const findings = obstacles.map((obstacle) => findingOf(agent, obstacle));
    if (endpoints.length === 0) return findings;
    const destinations = await destinationsOf(endpoints, named);
    const stopped = await checkStoppedServices(agent, destinations);
    if (stopped.length > 0) return [...findings, ...stopped];
    for (const destination of destinations) {
      findings.push(await checkDestination(agent, destination));
      if (online) findings.push(await checkReachable(agent, destination.url, network));
    }
    return [...findings, ...await checkByItself(launcher, destinations)];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // `run`'s own messages end with their cure, where there is one.
    const [text = "", cure = "correct that, and run `cliff doctor` again"] = error.message
      .split(/; (?!expected)(.*)/s);
    return [findingOf(agent, { effect: "stops", text, cure })];
  }
}

/** Says which version was tested, if the installed one is known to be newer. */
export function checkVersion(launcher: Launcher): Finding[] {
  const [agent] = launcher.names;
  const tested = AGENTS.find((it) => it.launcher === launcher)?.tested;
  const installed = installedPackage(agent);
  if (!tested || !installed) return [];
  // Another program may have the same command. A platform's package has the main one's version.
  const isAnother = installed.name !== undefined && !installed.name.startsWith(tested.package);
  const release = installed.version.replace(/[-+].*/, "");
  if (isAnother || release.localeCompare(tested.version, "en", { numeric: true }) <= 0) return [];
  return [
    ok(agent, `version ${release} is installed, and cliff was tested with ${tested.version}`),
  ];
}

function findingOf(agent: string, { effect, text, cure }: Obstacle): Finding {
  if (effect === "stops") {
    return problem(agent, `\`cliff run -- ${agent}\` would stop: ${text}`, cure);
  }
  return (effect === "bypasses" ? problem : warning)(agent, text, cure);
}

/** Where `run` would send these endpoints' requests, each place once. */
async function destinationsOf(
  endpoints: readonly Endpoint[],
  named: Upstreams,
): Promise<Destination[]> {
  const destinations: Destination[] = [];
  for (const endpoint of endpoints) {
    const { upstreams } = await adoptEndpoint(endpoint, named);
    const own = typeof endpoint.own === "string" ? endpoint.own : undefined;
    const isOverridden = Boolean(own && endpoint.provider && named[endpoint.provider]);
    // A ChatGPT login has an upstream of its own, unless one is set for OpenAI.
    const logins = endpoint.takesChatgpt && !upstreams.openai ? ["chatgpt"] as const : [];
    for (const provider of [endpoint.provider, ...logins]) {
      const url = upstreams[provider ?? "openai"] ?? usualUpstream(provider ?? "openai") ?? "";
      const isKnown = destinations.some((it) => it.provider === provider && it.url === url);
      if (!isKnown) destinations.push({ provider, url, own, isOverridden });
    }
  }
  return destinations;
}

async function checkDestination(agent: string, destination: Destination): Promise<Finding> {
  const { provider, url } = destination;
  const followsLocation = url === usualUpstream("vertex");
  const shown = followsLocation
    ? "Google's host for each model's location"
    : withoutCredentials(url);
  if (!provider) return ok(agent, `under \`cliff run\`, its key for ${shown} goes there`);
  const { title, root } = PROVIDERS[provider];
  const setting = `${slugOf(provider)}-upstream`;
  const meant = await divertedFrom(destination);
  if (meant) {
    return problem(
      agent,
      `its key for ${meant} would go to ${shown}`,
      `remove ${setting} from cliff's settings (\`cliff config\` says where it is set)`,
    );
  }
  // A platform's path takes any key.
  const stray = root?.keyVariables
    .find((variable) => isRefused(variable, root.conversationPath, { [provider]: url }));
  if (stray) {
    return problem(
      agent,
      `${stray} is another provider's key, so cliff would refuse to send it to ${shown}`,
      `set that provider's base URL for ${agent}, or name it with --${setting}`,
    );
  }
  // An address of the agent's own may be any company's that speaks this API.
  const mayBeAnothers = root && destination.own && url !== usualUpstream(provider);
  const key = mayBeAnothers
    ? `key or login for an ${title}-compatible API`
    : `${title} key or login`;
  return ok(agent, `under \`cliff run\`, its ${key} goes to ${shown}`);
}

/** The address that the key is for, if cliff's settings send it to another. */
async function divertedFrom(destination: Destination): Promise<string | undefined> {
  const { provider, url, own, isOverridden } = destination;
  if (!isOverridden || !provider || !own || !URL.canParse(own)) return undefined;
  // Behind a cliff, the key is for that cliff's upstream.
  const cliff = own.startsWith("http:") ? await probe(new URL(own).origin) : undefined;
  const meant = withoutCredentials(cliff?.upstreams?.[provider] ?? own);
  return isSameApi(meant, withoutCredentials(url)) ? undefined : meant;
}

/** A service that is down would be taken for the provider, unless it is on the usual port. */
async function checkStoppedServices(
  agent: string,
  destinations: Destination[],
): Promise<Finding[]> {
  const findings = [];
  for (const instance of Instance.all()) {
    const origin = instance.installation()?.origin ?? "";
    if (!destinations.some(({ own }) => pointsAt(own, origin)) || await probe(origin)) continue;
    const text = `it points at the service at ${origin}, which is not running`;
    findings.push(problem(agent, text, `run \`cliff restart${instance.flag}\``));
  }
  return findings;
}

/** Asks the proxy's own routing table, with no more of the key than shows who issued it. */
function isRefused(variable: string, path: string, upstreams: Upstreams): boolean {
  const prefix = Deno.env.get(variable)?.match(/^[\w.-]{1,16}/)?.[0];
  if (!prefix) return false;
  const headers = { authorization: `Bearer ${prefix}` };
  const request = new Request(`http://localhost${path}`, { method: "POST", headers });
  return route(request, upstreams).problem !== undefined;
}

/** With a service enabled, the user expects an agent to be routed without `cliff run` too. */
async function checkByItself(launcher: Launcher, destinations: Destination[]): Promise<Finding[]> {
  const [agent] = launcher.names;
  const services = Instance.all().flatMap((instance) => instance.installation() ?? []);
  const service = services.find(({ origin }) =>
    destinations.some(({ own }) => pointsAt(own, origin))
  );
  if (service) return [ok(agent, `started by itself, it uses the service at ${service.origin}`)];
  const usual = new Instance(undefined).installation();
  if (!usual) return [];
  const text = "started by itself, it would go around the service";
  const unrouted = (await unroutedAgents(usual)).find((it) => it.launcher === launcher);
  return [
    unrouted && !unrouted.isExpected
      ? problem(agent, text, unrouted.note)
      : warning(agent, text, `start it with \`cliff run -- ${agent}\``),
  ];
}

/** Reaches an upstream by the agent's network, with no key. Any answer shows that the way is open. */
async function checkReachable(
  agent: string,
  upstream: string,
  network: Network,
): Promise<Finding> {
  const url = withoutCredentials(upstream);
  const clients = new HttpClients(network);
  try {
    const signal = AbortSignal.timeout(ONLINE_WAIT_MS);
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
