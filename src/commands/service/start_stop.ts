// Starting and stopping a service, under whichever manager the machine has.

import { comesTrue } from "../../base/system/deadline.ts";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { readIfExists, remove, statOf, writeWhole } from "../../base/system/paths.ts";
import { probe } from "../../core/server/probe.ts";
import { userFilePath } from "../../core/settings/files.ts";
import { detached } from "./detached.ts";
import type { Installation, Instance } from "./instance.ts";
import { launchd } from "./launchd.ts";
import type { Manager } from "./manager.ts";
import { systemd } from "./systemd.ts";

/** In order of preference. */
export const MANAGERS: readonly Manager[] = [launchd, systemd, detached];
const START_MS = 10_000;

export async function availableManager(): Promise<Manager> {
  for (const manager of MANAGERS) if (await manager.available()) return manager;
  return detached;
}

export function managerOf({ manager }: Installation): Manager {
  return MANAGERS.find(({ name }) => name === manager) ?? detached;
}

/** A service that cannot write its pid file could be neither found nor stopped. */
export function requireWritableFolder({ folder, pidFile }: Instance): void {
  const trial = `${pidFile}.trial`;
  try {
    writeWhole(trial, `${Deno.pid}\n`);
    remove(trial);
  } catch (error) {
    throw new UserError(
      `the service needs to write in ${folder}, but cannot: ${causeOf(error)}; nothing was changed`,
    );
  }
}

/** Starts the service and waits until it answers. If it cannot start, its own reason is thrown. */
export async function start(
  instance: Instance,
  manager: Manager,
  installation: Installation,
): Promise<void> {
  const failure = () => readIfExists(instance.failureFile);
  remove(instance.failureFile);
  await manager.start(instance, installation);
  await comesTrue(START_MS, async () => failure() ?? await answers(instance, installation));
  if (await answers(instance, installation)) return;
  throw new UserError(failure() ?? `the proxy did not answer at ${installation.origin}`);
}

/** Whether this instance, and not just some cliff, answers at its address. */
export async function answers(instance: Instance, { origin }: Installation): Promise<boolean> {
  const pid = await instance.pid();
  return pid !== undefined && (await probe(origin))?.pid === pid;
}

/** Whether the settings file has been saved since the service started. */
export function hasOldSettings({ pidFile }: Instance): boolean {
  const changedAt = (path: string) => statOf(path)?.mtime?.getTime();
  return (changedAt(userFilePath()) ?? 0) > (changedAt(pidFile) ?? Infinity);
}

/** Stops the service, and removes its unit or plist. */
export async function uninstall(instance: Instance, manager: Manager): Promise<void> {
  await manager.stop(instance);
  if (manager.definition) remove(manager.definition.path(instance));
}
