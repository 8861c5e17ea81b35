// enable, disable and restart. Each gives the lines that tell the user what it did.

import { withoutCredentials } from "../proxy/addresses.ts";
import { probe } from "../proxy/probe.ts";
import type { Settings } from "../settings/table.ts";
import { comesTrue } from "../system/deadline.ts";
import { causeOf, UserError } from "../system/errors.ts";
import { handOver } from "../system/ownership.ts";
import { readIfExists, remove, statePath, writeWhole } from "../system/paths.ts";
import { detached } from "./detached.ts";
import { harmlessVariables } from "./hidden_addresses.ts";
import type { Installation, Instance } from "./instance.ts";
import { launchd } from "./launchd.ts";
import type { Manager } from "./manager.ts";
import { plan } from "./plan.ts";
import { Profile, usualProfiles } from "./profile.ts";
import { shellBlock } from "./shell_block.ts";
import { stillRouted } from "./still_routed.ts";
import { systemd } from "./systemd.ts";
import { unroutedAgents } from "./unrouted.ts";

const MANAGERS = [launchd, systemd, detached];
const START_MS = 10_000;
const ENV_FILE_WARNING = "The shell's variables beat a project's .env: start a tool that has its " +
  "address there with `cliff run`.";

/** Installs and starts the service, and only then edits the profile. A failure undoes it all. */
export async function enable(
  instance: Instance,
  chosen: Partial<Settings>,
  profilePath: string | undefined,
): Promise<string[]> {
  const profile = profilePath === undefined ? undefined : new Profile(profilePath);
  const previous = instance.installation();
  const manager = await availableManager();
  const next = await plan(instance, manager, chosen, profilePath ?? previous?.profile);
  const harmless = profile ? await harmlessVariables(next) : { variables: [], notes: [] };
  const definition = manager.definition?.path(instance);
  const oldDefinition = definition && readIfExists(definition);
  const launch = (it?: Installation) => JSON.stringify([it?.manager, it?.command, it?.env]);
  const isCurrent = launch(previous) === launch(next) && await answers(instance, next) &&
    oldDefinition === manager.definition?.text(instance, next);
  // A service of this name, ours or the Python package's, gives up its port when it is replaced.
  const holdsPort = previous
    ? previous.origin === next.origin && await instance.pid()
    : oldDefinition;
  if (!holdsPort) requireFreePort(next.origin);

  let edited;
  try {
    if (!isCurrent) {
      if (previous && previous.manager !== manager.name) {
        await uninstall(instance, managerOf(previous));
      }
      if (definition) writeWhole(definition, manager.definition?.text(instance, next) ?? "");
      await start(instance, manager, next);
    }
    const record = JSON.stringify(next, null, 2);
    if (record !== readIfExists(instance.recordFile)) writeWhole(instance.recordFile, record);
    edited = profile?.setBlock(shellBlock(profile.path, instance, harmless.variables));
  } catch (error) {
    if (!isCurrent) await putBack(instance, manager, previous, oldDefinition);
    else writeWhole(instance.recordFile, JSON.stringify(previous, null, 2));
    throw new UserError(`${causeOf(error)}; nothing was changed`);
  }
  instance.leaveSignpost();
  handOver(statePath());
  if (previous?.profile && previous.profile !== next.profile) {
    new Profile(previous.profile).removeBlock();
  }

  const change = edited ? "Edited" : "No change to";
  const assignments = next.variables.map(({ name, value }) => `${name}=${value}`);
  return [
    `cliff is ${isCurrent ? "already " : ""}running at ${next.origin}, as ${manager.runsAs}.`,
    ...(oldDefinition && !previous ? ["It replaced the Python package's service."] : []),
    ...Object.entries(next.upstreams).flatMap(([name, url]) =>
      url ? [`Its ${name} upstream is ${withoutCredentials(url)}.`] : []
    ),
    profile
      ? `${change} ${profile.path}: new shells use cliff while it is running.`
      : `No profile was edited. To use it, set ${assignments.join(" ")}`,
    ...(profile ? [...harmless.notes, ENV_FILE_WARNING] : []),
    ...(instance.name ? [] : await unroutedAgents(next)),
  ];
}

/** Undoes `enable`, ours or the Python package's. */
export async function disable(
  instance: Instance,
  profilePath: string | undefined,
): Promise<string[]> {
  const installation = instance.installation();
  const candidates = profilePath ? [profilePath] : Object.values(usualProfiles());
  const paths = instance.name ? [] : new Set([installation?.profile ?? [], ...candidates].flat());
  // All are read first: broken markers in one must stop everything.
  const profiles = [...paths].map((path) => new Profile(path));
  const lines = profiles.filter((profile) => profile.removeBlock())
    .map(({ path }) => `Removed cliff's block from ${path}.`);

  const managers = MANAGERS.filter(({ name, definition }) =>
    name === installation?.manager || (definition && readIfExists(definition.path(instance)))
  );
  for (const manager of managers) await uninstall(instance, manager);
  instance.removeFiles();
  if (managers.length > 0) lines.unshift(`Stopped and removed the service${instance.flag}.`);
  if (lines.length === 0) return ["There was nothing to disable."];
  if (installation) lines.push(...stillRouted(installation));
  const stale = "Shells that are open still point at it: open a new one, or unset " +
    "ANTHROPIC_BASE_URL, OPENAI_BASE_URL and OPENAI_API_BASE.";
  return instance.name ? lines : [...lines, stale];
}

/** Starts the service again from the program now on disk, with the flags that it had. */
export async function restart(instance: Instance, installation: Installation): Promise<string> {
  await start(instance, managerOf(installation), installation);
  handOver(statePath());
  const version = (await probe(installation.origin))?.version;
  return `cliff ${version} is running at ${installation.origin}.`;
}

async function availableManager(): Promise<Manager> {
  for (const manager of MANAGERS) if (await manager.available()) return manager;
  return detached;
}

function managerOf({ manager }: Installation): Manager {
  return MANAGERS.find(({ name }) => name === manager) ?? detached;
}

async function start(instance: Instance, manager: Manager, installation: Installation) {
  const lastLine = () => readIfExists(instance.logFile)?.trim().split("\n").at(-1) ?? "";
  const lineBefore = lastLine();
  const complaint = () =>
    lastLine() === lineBefore ? undefined : /warning: (cannot listen.*|--.*)/.exec(lastLine())?.[1];
  await manager.start(instance, installation);
  await comesTrue(START_MS, async () => complaint() ?? await answers(instance, installation));
  if (await answers(instance, installation)) return;
  throw new UserError(complaint() ?? `the proxy did not answer at ${installation.origin}`);
}

/** Whether this instance, and not just some cliff, answers at its address. */
async function answers(instance: Instance, { origin }: Installation): Promise<boolean> {
  const pid = await instance.pid();
  return pid !== undefined && (await probe(origin))?.pid === pid;
}

function requireFreePort(origin: string): void {
  const { hostname, port } = new URL(origin);
  try {
    Deno.listen({ hostname: hostname.replace(/[[\]]/g, ""), port: Number(port || 80) }).close();
  } catch (error) {
    throw new UserError(`cannot use port ${port}: ${causeOf(error)}; choose another with --port`);
  }
}

async function uninstall(instance: Instance, manager: Manager): Promise<void> {
  await manager.stop(instance);
  if (manager.definition) remove(manager.definition.path(instance));
}

/** Brings back whatever ran before a failed `enable`. */
async function putBack(
  instance: Instance,
  manager: Manager,
  previous: Installation | undefined,
  oldDefinition: string | undefined,
): Promise<void> {
  await uninstall(instance, manager);
  if (!previous) remove(instance.folder);
  else writeWhole(instance.recordFile, JSON.stringify(previous, null, 2));
  const old = previous ? managerOf(previous) : manager;
  const text = oldDefinition ?? (previous && old.definition?.text(instance, previous));
  if (text && old.definition) writeWhole(old.definition.path(instance), text);
  if (previous) await start(instance, old, previous);
  else if (text) await old.start(instance, { command: [], env: {} });
}
