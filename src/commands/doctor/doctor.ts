// Runs every check. None changes anything.

import { LAUNCHERS } from "../../agents/registry.ts";
import { UsageError } from "../../base/system/errors.ts";
import { onPath } from "../../base/system/program.ts";
import { secretFor } from "../../base/system/secret.ts";
import { limitProbes } from "../../core/server/probe.ts";
import { declareModelsIn, fileLayers } from "../../core/settings/files.ts";
import { chosenIn, commandLayers, doubtsAbout, type Layer } from "../../core/settings/layers.ts";
import { projectChanges, withProjectVetted } from "../../core/settings/project.ts";
import { type Flags, upstreamsIn, withDefaults } from "../../core/settings/resolve.ts";
import type { Settings } from "../../core/settings/table.ts";
import { oneOf, parseValue } from "../../core/settings/values.ts";
import { storePath } from "../../core/store/database.ts";
import { isLoopback, originOf, pointsAt } from "../../core/upstreams/addresses.ts";
import { targetsFor } from "../live/targets.ts";
import { checkAgent, checkVersion } from "./agents.ts";
import { type Finding, ok, problem, warning } from "./findings.ts";
import {
  checkCompaction,
  checkPort,
  checkServices,
  checkShell,
  checkStatusLine,
} from "./service.ts";
import { checkStore } from "./store.ts";

export interface Examination {
  /** Undefined means every agent that is installed. */
  agent: string | undefined;
  flags: Flags;
  /** Providers may be contacted. */
  online: boolean;
}

const AGENT_NAMES = LAUNCHERS.map(({ names }) => names[0]);

export async function examine({ agent, flags, online }: Examination): Promise<Finding[]> {
  const only = agent === undefined
    ? undefined
    : parseValue(oneOf(...AGENT_NAMES), agent, "[agent]");
  let layers;
  try {
    const given = commandLayers(flags, Deno.env.toObject());
    layers = withProjectVetted([...given, ...await fileLayers(Deno.cwd())]);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    // The rest would be a guess: these settings may name the upstreams, the port and the store.
    const cure = "correct it, and run `cliff doctor` again for the other checks";
    return [problem("settings", error.message, cure)];
  }
  await declareModelsIn(layers);
  const settings = withDefaults(chosenIn(layers));
  const proxies = await proxyOrigins(settings);
  if (!online) probeOnlyCliffs(proxies);
  return [
    ...checkSettings(layers),
    ...await checkAgents(only, settings, online),
    ...await checkServices(),
    ...await checkCompaction(proxies),
    await checkShell(settings),
    await checkPort(settings),
    ...await checkStore(storePath(settings.store)),
  ];
}

/** Where a cliff may be running: the port of these settings, each service and each live run. */
async function proxyOrigins({ host, port }: Settings): Promise<string[]> {
  return [originOf(host, port), ...(await targetsFor(undefined, {})).map((it) => it.origin)];
}

/** `run` asks any plain-HTTP base URL whether it is a cliff, and that may be a provider. */
function probeOnlyCliffs(known: readonly string[]): void {
  limitProbes((origin) =>
    known.some((cliff) => pointsAt(origin, cliff)) ||
    (isLoopback(new URL(origin).hostname) && secretFor(origin) !== undefined)
  );
}

function checkSettings(layers: readonly Layer[]): Finding[] {
  const files = layers.filter(({ isFile }) => isFile).map((file) => file.sourceOf("threshold"));
  const changes = projectChanges(layers);
  return [
    ok("settings", files.length > 0 ? `read ${files.join(" and ")}` : "no settings file"),
    ...changes ? [ok("settings", changes)] : [],
    ...doubtsAbout(layers).map(({ text, cure }) => warning("settings", text, cure)),
  ];
}

async function checkAgents(
  only: string | undefined,
  settings: Settings,
  online: boolean,
): Promise<Finding[]> {
  const isInstalled = (name: string) => onPath(name).length > 0;
  const agents = LAUNCHERS.filter(({ names: [name] }) => only ? name === only : isInstalled(name));
  if (agents.length === 0) {
    const text = `none of ${AGENT_NAMES.join(", ")} is on PATH`;
    return [warning("agents", text, "to check one that you start in another way, name it")];
  }
  const findings = [];
  for (const launcher of agents) {
    const [agent] = launcher.names;
    if (!isInstalled(agent)) {
      findings.push(warning(agent, "it is not on PATH", "install it, or start it with npx"));
    }
    findings.push(...checkVersion(launcher));
    findings.push(...await checkAgent(launcher, upstreamsIn(settings), online));
    if (settings.statusLine) findings.push(...await checkStatusLine(launcher));
  }
  return findings;
}
