// What the service means for agents that the user starts without `cliff run`.

import { LAUNCHERS } from "../../agents/registry.ts";
import type { BySetting, Endpoint, Environment, Launcher } from "../../agents/shared/launcher.ts";
import { UserError } from "../../base/system/errors.ts";
import { readIfExists, statOf } from "../../base/system/paths.ts";
import { onPath } from "../../base/system/program.ts";
import { shellWord } from "../../base/system/quote.ts";
import { pointsAt, withoutCredentials } from "../../core/upstreams/addresses.ts";
import { isPlatform, platformAt, PROVIDERS, slugOf } from "../../core/upstreams/providers.ts";
import { sentenceFor } from "../launch/command.ts";
import { type Installation, Instance } from "./instance.ts";

/** One agent's answer, for the service. */
interface InUse {
  launcher: Launcher;
  endpoints: Endpoint[];
  /** Why no proxy can take its requests, with the cure. */
  trouble?: string;
}

/** An agent whose requests would go around the service. */
export interface Unrouted {
  launcher: Launcher;
  /** What to tell the user, cure included. */
  note: string;
  /** Nothing is amiss: it takes an address only from `cliff run`. */
  isExpected?: boolean;
}

/** This shell's variables as they would be if the service had not routed it. */
export function shellWithout(installation: Installation | undefined): Environment {
  const env = Deno.env.toObject();
  for (const { name, value, before } of installation?.variables ?? []) {
    if (env[name] !== value) continue;
    if (before) env[name] = before;
    else delete env[name];
  }
  return env;
}

/** The endpoints that each agent uses in a shell with these variables. */
export function endpointsInUse(env: Environment): Promise<InUse[]> {
  const start = { args: [], env, cwd: Deno.cwd(), isForService: true };
  return Promise.all(LAUNCHERS.map(async (launcher) => {
    try {
      const { endpoints, obstacles } = await launcher.routing(start);
      const obstacle = obstacles?.find(({ effect }) => effect === "stops" || effect === "bypasses");
      const trouble = obstacle && sentenceFor(obstacle);
      return { launcher, endpoints: endpoints.filter(({ isSpare }) => !isSpare), trouble };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return {
        launcher,
        endpoints: [],
        trouble: `${launcher.title} is not routed: ${error.message}`,
      };
    }
  }));
}

/** The agents that this user seems to have, and that the service's variables do not reach. */
export async function unroutedAgents(service: Installation): Promise<Unrouted[]> {
  const origins = Instance.all().flatMap((instance) => instance.installation()?.origin ?? []);
  const isRouted = ({ own, setBy }: Endpoint) =>
    (typeof own === "string" && origins.some((origin) => pointsAt(own, origin))) ||
    (setBy && "variable" in setBy && service.variables.some(({ name }) => name === setBy.variable));
  const spareOrigins = originsAfter(service.origin, origins);

  const agents = await endpointsInUse(shellWithout(service));
  return agents.flatMap(({ launcher, endpoints, trouble }): Unrouted | [] => {
    const { title, names: [command] } = launcher;
    if (trouble) return { launcher, note: `${trouble}.` };
    const [endpoint, ...others] = endpoints.filter((it) => !isRouted(it));
    if (!endpoint) return [];
    const { provider, setBy } = endpoint;
    const platform = provider && isPlatform(provider) && others.length === 0 && provider;
    if (!platform && !isPresent(launcher)) return [];

    const subject = `${
      platform ? `${title} on ${PROVIDERS[platform].title}` : title
    } is not routed`;
    const byRun = `it with \`cliff run -- ${command}\`.`;
    if (!setBy) return { launcher, note: `${subject}: start ${byRun}`, isExpected: true };
    if ("setting" in setBy) {
      const steps = stepsToSet(command, endpoint, setBy, service, spareOrigins);
      return { launcher, note: `${subject}: ${setBy.because}. To route it, ${steps}` };
    }
    const reason = "variable" in setBy
      ? "the service has no upstream for it"
      : setBy.onlyRunBecause;
    return { launcher, note: `${subject}: ${reason}. Start ${byRun}` };
  });
}

/** By this service if it leads to the agent's provider; else by a named one, so that no key goes astray. */
function stepsToSet(
  command: string,
  { provider = "openai", own }: Endpoint,
  { setting, place }: BySetting,
  service: Installation,
  spareOrigins: Iterator<URL, never>,
): string {
  const put = (origin: string) => `put this ${place}:\n    ${setting.replace("{origin}", origin)}`;
  if (own === service.upstreams[provider]) return put(service.origin);
  const { origin, port } = spareOrigins.next().value;
  const enable = `cliff enable --name ${command} --port ${port}`;
  // With the variables empty, the new proxy has no base URL to adopt.
  const emptied = PROVIDERS[provider].root?.baseUrlVariables.map((name) => `${name}=`) ?? [];
  const words = typeof own === "string" && URL.canParse(own)
    ? [enable, `--${slugOf(provider)}-upstream`, shellWord(withoutCredentials(own))]
    : [...emptied, enable];
  return `run\n    ${words.join(" ")}\n  and ${put(origin)}`;
}

/** The addresses on the following ports, apart from those that are `taken`. */
function* originsAfter(origin: string, taken: readonly string[]): Iterator<URL, never> {
  for (let port = Number(new URL(origin).port) + 1;; port++) {
    const url = Object.assign(new URL(origin), { port: `${port}` });
    if (!taken.includes(url.origin)) yield url;
  }
}

function isPresent({ names: [command], addressFiles }: Launcher): boolean {
  const files = addressFiles?.(Deno.env.toObject()) ?? [];
  return onPath(command).length > 0 || files.some(({ path }) => statOf(path));
}

/** Only `cliff run` can add a status line by itself. Under the service it is the user's to add. */
export async function statusLineNotes(): Promise<string[]> {
  const able = LAUNCHERS.filter((it) => it.howToAddStatusLine && isPresent(it));
  if (able.length === 0) {
    return ["For a status bar, such as tmux's, `cliff statusline` prints one line."];
  }
  const notes = [];
  for (const { title, howToAddStatusLine } of able) {
    const steps = await howToAddStatusLine?.(Deno.env.toObject());
    if (steps) notes.push(`To see cliff in ${title}'s status line, ${steps}`);
  }
  return notes;
}

/** A note for each line of an agent's settings that points at a service that is going. */
export function stillRouted({ origin, upstreams }: Installation): string[] {
  const notes = [];
  for (const { title, addressFiles } of LAUNCHERS) {
    for (const { path, provider } of addressFiles?.(Deno.env.toObject()) ?? []) {
      for (const { number, setting, url } of linesPointingAt(origin, path)) {
        const own = upstreams[platformAt(new URL(url).pathname) ?? provider];
        const remedy = own
          ? `Put back your own address; cliff sent its requests to ${withoutCredentials(own)}.`
          : "Remove that setting.";
        notes.push(
          `${title} will not work while ${setting} in ${path}, line ${number}, ` +
            `points at ${origin}. ${remedy}`,
        );
      }
    }
  }
  return notes;
}

/** By line and not by a parser, so that it finds a provider that is not selected, in a broken file. */
function linesPointingAt(origin: string, path: string) {
  let text;
  try {
    text = readIfExists(path) ?? "";
  } catch {
    return [];
  }
  return text.split("\n").flatMap((line, at) => {
    if (/^\s*(?:#|\/\/)/.test(line)) return [];
    return [...line.matchAll(/\b(\w+)["']?\s*[=:]\s*["'](http:[^"']+)/g)]
      .filter(([, , url]) => pointsAt(url, origin))
      .map(([, setting = "", url = ""]) => ({ number: at + 1, setting, url }));
  });
}
