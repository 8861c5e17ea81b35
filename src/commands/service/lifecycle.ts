// enable, disable and restart. Each gives the lines that tell the user what it did.

import { SDK_VARIABLES } from "../../agents/shared/variables.ts";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { handOver } from "../../base/system/ownership.ts";
import { readIfExists, remove, statePath, writeWhole } from "../../base/system/paths.ts";
import { probe } from "../../core/server/probe.ts";
import { withoutCredentials } from "../../core/upstreams/addresses.ts";
import { statusLineNotes, stillRouted, unroutedAgents } from "./agents.ts";
import { droppedFlagLines } from "./dropped_flags.ts";
import type { Installation, Instance } from "./instance.ts";
import type { Manager } from "./manager.ts";
import { type Choice, harmlessVariables, plan } from "./plan.ts";
import { Profile, usualProfiles } from "./profile.ts";
import { shellBlock } from "./shell_block.ts";
import {
  answers,
  availableManager,
  hasOldSettings,
  managerOf,
  MANAGERS,
  requireWritableFolder,
  start,
  uninstall,
} from "./start_stop.ts";
import { storeWaitingOrders } from "./waiting_orders.ts";

const ENV_FILE_WARNING = "The shell's variables beat a project's .env: start a tool that has its " +
  "address there with `cliff run`.";

/** What `enable` found, and what it is to put there. */
interface Change {
  instance: Instance;
  manager: Manager;
  previous: Installation | undefined;
  /** The unit or plist that was there. With no `previous`, it is the Python package's. */
  oldDefinition: string | undefined;
  next: Installation;
  /** The service already runs as `next` would have it, and is left running. */
  isCurrent: boolean;
}

/** Installs and starts the service, and only then edits the profile. A failure undoes it all. */
export async function enable(
  instance: Instance,
  choice: Choice,
  profilePath: string | undefined,
): Promise<string[]> {
  const profile = profilePath === undefined ? undefined : new Profile(profilePath);
  const change = await planChange(instance, choice, profilePath);
  const { next } = change;
  const harmless = profile ? await harmlessVariables(next) : { variables: [], notes: [] };
  if (!await holdsThePort(change)) requireFreePort(next.origin);
  if (!change.isCurrent) requireWritableFolder(instance);

  let wasEdited = false;
  try {
    if (!change.isCurrent) await replaceService(change);
    writeRecord(instance, next);
    if (profile) {
      wasEdited = profile.setBlock(shellBlock(profile.path, instance, harmless.variables));
    }
  } catch (error) {
    await undo(change);
    throw new UserError(`${causeOf(error)}; nothing was changed`);
  }
  instance.leaveSignpost();
  handOver(statePath());
  leaveFormerProfile(change);

  return [
    ...serviceLines(change),
    ...droppedFlagLines(change.previous, next),
    ...(profile ? profileLines(profile, wasEdited, harmless.notes) : [howToUse(next)]),
    ...(instance.name ? [] : await unroutedAgents(next)).map(({ note }) => note),
    ...(choice.all.statusLine === false ? [] : await statusLineNotes()),
  ];
}

/** Undoes `enable`, ours or the Python package's. It gives no lines if there was nothing to undo. */
export async function disable(
  instance: Instance,
  profilePath: string | undefined,
): Promise<string[]> {
  const installation = instance.installation();
  // A named instance has no block in any profile.
  const cleaned = instance.name ? [] : removeBlocks(installation, profilePath);
  const managers = managersHolding(instance, installation);
  for (const manager of managers) await uninstall(instance, manager);
  instance.removeFiles();

  if (managers.length === 0 && cleaned.length === 0) return [];
  return [
    ...(managers.length > 0 ? [`Stopped and removed the service${instance.flag}.`] : []),
    ...cleaned.map(({ path }) => `Removed cliff's block from ${path}.`),
    ...(installation ? stillRouted(installation) : []),
    ...(instance.name ? [] : [openShellsWarning(installation)]),
  ];
}

/** Starts the service again from the program now on disk, with the flags that it had. */
export async function restart(instance: Instance, installation: Installation): Promise<string> {
  requireWritableFolder(instance);
  await storeWaitingOrders(installation.origin);
  await start(instance, managerOf(installation), installation);
  handOver(statePath());
  const version = (await probe(installation.origin))?.version;
  return `cliff ${version} is running at ${installation.origin}.`;
}

async function planChange(
  instance: Instance,
  choice: Choice,
  profilePath: string | undefined,
): Promise<Change> {
  const previous = instance.installation();
  const manager = await availableManager();
  const next = await plan(instance, manager, choice, profilePath ?? previous?.profile);
  const oldDefinition = definitionOnDisk(instance, manager);
  const isCurrent = launchOf(previous) === launchOf(next) &&
    oldDefinition === manager.definition?.text(instance, next) &&
    !hasOldSettings(instance) && await answers(instance, next);
  return { instance, manager, previous, oldDefinition, next, isCurrent };
}

/** Equal for installations that start the same process. */
function launchOf(installation: Installation | undefined): string {
  return JSON.stringify([installation?.manager, installation?.command, installation?.env]);
}

function definitionOnDisk(instance: Instance, { definition }: Manager): string | undefined {
  return definition && readIfExists(definition.path(instance));
}

/** A service of this name, ours or the Python package's, gives up its port when it is replaced. */
async function holdsThePort({ instance, previous, oldDefinition, next }: Change): Promise<boolean> {
  if (!previous) return Boolean(oldDefinition);
  return previous.origin === next.origin && await instance.pid() !== undefined;
}

function requireFreePort(origin: string): void {
  const { hostname, port } = new URL(origin);
  try {
    Deno.listen({ hostname: hostname.replace(/[[\]]/g, ""), port: Number(port || 80) }).close();
  } catch (error) {
    throw new UserError(`cannot use port ${port}: ${causeOf(error)}; choose another with --port`);
  }
}

async function replaceService({ instance, manager, previous, next }: Change): Promise<void> {
  if (previous) await storeWaitingOrders(previous.origin);
  if (previous && previous.manager !== manager.name) await uninstall(instance, managerOf(previous));
  const { definition } = manager;
  if (definition) writeWhole(definition.path(instance), definition.text(instance, next));
  await start(instance, manager, next);
}

function writeRecord({ recordFile }: Instance, installation: Installation): void {
  const record = JSON.stringify(installation, null, 2);
  if (record !== readIfExists(recordFile)) writeWhole(recordFile, record);
}

/** Brings back whatever ran before a failed `enable`. */
async function undo(change: Change): Promise<void> {
  const { instance, manager, previous, oldDefinition, isCurrent } = change;
  if (previous && isCurrent) return writeRecord(instance, previous);
  await uninstall(instance, manager);
  if (previous) return await restoreOurs(instance, previous, oldDefinition);
  remove(instance.folder);
  if (oldDefinition) await restorePythons(instance, manager, oldDefinition);
}

async function restoreOurs(
  instance: Instance,
  previous: Installation,
  oldDefinition: string | undefined,
): Promise<void> {
  writeRecord(instance, previous);
  const manager = managerOf(previous);
  const { definition } = manager;
  if (definition) {
    writeWhole(definition.path(instance), oldDefinition ?? definition.text(instance, previous));
  }
  await start(instance, manager, previous);
}

/** Its definition holds its command, and it has no pid file by which to wait for it. */
async function restorePythons(instance: Instance, manager: Manager, text: string): Promise<void> {
  if (manager.definition) writeWhole(manager.definition.path(instance), text);
  await manager.start(instance, { command: [], env: {} });
}

function leaveFormerProfile({ previous, next }: Change): void {
  if (previous?.profile && previous.profile !== next.profile) {
    new Profile(previous.profile).removeBlock();
  }
}

function serviceLines({ manager, previous, oldDefinition, next, isCurrent }: Change): string[] {
  return [
    `cliff is ${isCurrent ? "already " : ""}running at ${next.origin}, as ${manager.runsAs}.`,
    ...(oldDefinition && !previous ? ["It replaced the Python package's service."] : []),
    ...Object.entries(next.upstreams).flatMap(([name, url]) =>
      url ? [`Its ${name} upstream is ${withoutCredentials(url)}.`] : []
    ),
  ];
}

function profileLines({ path }: Profile, wasEdited: boolean, notes: readonly string[]): string[] {
  return [
    `${wasEdited ? "Edited" : "No change to"} ${path}: new shells use cliff while it is running.`,
    ...notes,
    ENV_FILE_WARNING,
  ];
}

function openShellsWarning(installation: Installation | undefined): string {
  const names = installation?.variables.map(({ name }) => name) ??
    SDK_VARIABLES.flatMap(([, names]) => names);
  return "Shells that are open still point at it: open a new one, or unset " +
    `${names.slice(0, -1).join(", ")} and ${names.at(-1)}.`;
}

function howToUse({ variables }: Installation): string {
  const assignments = variables.map(({ name, value }) => `${name}=${value}`);
  return `No profile was edited. To use it, set ${assignments.join(" ")}`;
}

/** Takes cliff's block out of each profile that may have one, and gives those that did. */
function removeBlocks(
  installation: Installation | undefined,
  named: string | undefined,
): Profile[] {
  const candidates = named ? [named] : Object.values(usualProfiles());
  const paths = new Set([installation?.profile ?? [], ...candidates].flat());
  // All are read first: broken markers in one must stop everything.
  const profiles = [...paths].map((path) => new Profile(path));
  return profiles.filter((profile) => profile.removeBlock());
}

/** The manager on record, and any other that has a definition under this name. */
function managersHolding(instance: Instance, installation: Installation | undefined): Manager[] {
  return MANAGERS.filter((manager) =>
    manager.name === installation?.manager || definitionOnDisk(instance, manager)
  );
}
