// Whether an agent would be routed, and where its key would go. No key's text leaves this file.

import { UserError } from "../../base/system/errors.ts";
import { probe } from "../../core/monitor/probe.ts";
import { isSameApi, pointsAt, withoutCredentials } from "../../core/upstreams/addresses.ts";
import { slugOf, type Upstreams, usualUpstream } from "../../core/upstreams/providers.ts";
import { route } from "../../core/upstreams/route.ts";
import { Instance } from "../service/instance.ts";
import { howToRoute } from "../service/unrouted.ts";
import { type Finding, ok, problem, warning } from "./finding.ts";
import { checkReachable } from "./online.ts";
import { ROUTED_PROVIDERS, type RoutedProvider } from "./providers.ts";
import { type Destination, rehearse } from "./rehearsal.ts";

/** `named` are the upstreams in cliff's settings. */
export async function checkAgent(
  agent: string,
  named: Upstreams,
  online: boolean,
): Promise<Finding[]> {
  try {
    const { destinations, network } = await rehearse(agent, named);
    if (destinations.length === 0) return [goesAround(agent)];
    const stopped = await checkStoppedServices(agent, destinations);
    if (stopped.length > 0) return stopped;
    const findings = [];
    for (const destination of destinations) {
      findings.push(await checkDestination(agent, destination));
      if (online) findings.push(await checkReachable(agent, destination.url, network));
    }
    return [...findings, ...await checkByItself(agent, destinations)];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [wouldStop(agent, error)];
  }
}

function goesAround(agent: string): Finding {
  return problem(
    agent,
    "it would go around the proxy: cliff cannot tell its provider's address",
    `give that provider a base URL in ${agent}'s own settings`,
  );
}

/** `run`'s own messages end with their remedy, where there is one. */
function wouldStop(agent: string, { message }: UserError): Finding {
  const [cause, cure = "correct that, and run `cliff doctor` again"] = message.split(
    /; (?!expected)(.*)/s,
  );
  return problem(agent, `\`cliff run -- ${agent}\` would stop: ${cause}`, cure);
}

async function checkDestination(agent: string, destination: Destination): Promise<Finding> {
  const { upstream, url } = destination;
  const followsLocation = url === usualUpstream("vertex");
  const shown = followsLocation
    ? "Google's host for each model's location"
    : withoutCredentials(url);
  const provider = ROUTED_PROVIDERS.find((it) => it.upstream === upstream);
  if (!provider) return ok(agent, `under \`cliff run\`, its key for ${shown} goes there`);
  const meant = await divertedFrom(destination);
  if (meant) {
    return problem(
      agent,
      `its key for ${meant} would go to ${shown}`,
      `remove ${
        slugOf(provider.upstream)
      }-upstream from cliff's settings (\`cliff config\` says where it is set)`,
    );
  }
  const stray = provider.keys.find((variable) => isRefused(variable, provider, url));
  if (stray) {
    return problem(
      agent,
      `${stray} is another provider's key, so cliff would refuse to send it to ${shown}`,
      `set that provider's base URL for ${agent}, or name it with --${upstream}-upstream`,
    );
  }
  return ok(agent, `under \`cliff run\`, its ${provider.name} key or login goes to ${shown}`);
}

/** The address that the key is for, if cliff's settings send it to another. */
async function divertedFrom(destination: Destination): Promise<string | undefined> {
  const { upstream, url, own, isOverridden } = destination;
  if (!isOverridden || !upstream || !own || !URL.canParse(own)) return undefined;
  // Behind a cliff, the key is for that cliff's upstream.
  const cliff = own.startsWith("http:") ? await probe(new URL(own).origin) : undefined;
  const meant = withoutCredentials(cliff?.upstreams?.[upstream] ?? own);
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
function isRefused(variable: string, { upstream, path }: RoutedProvider, url: string): boolean {
  const prefix = Deno.env.get(variable)?.match(/^[\w.-]{1,16}/)?.[0];
  if (!prefix) return false;
  const headers = { authorization: `Bearer ${prefix}` };
  const request = new Request(`http://localhost${path}`, { method: "POST", headers });
  return route(request, { [upstream]: url }).problem !== undefined;
}

/** With a service enabled, the user expects an agent to be routed without `cliff run` too. */
async function checkByItself(agent: string, destinations: Destination[]): Promise<Finding[]> {
  const services = Instance.all().flatMap((instance) => instance.installation() ?? []);
  const service = services.find(({ origin }) =>
    destinations.some(({ own }) => pointsAt(own, origin))
  );
  if (service) return [ok(agent, `started by itself, it uses the service at ${service.origin}`)];
  const usual = new Instance(undefined).installation();
  if (!usual) return [];
  const text = "started by itself, it would go around the service";
  const steps = await howToRoute(agent, usual);
  return [
    steps
      ? problem(agent, text, steps)
      : warning(agent, text, `start it with \`cliff run -- ${agent}\``),
  ];
}
