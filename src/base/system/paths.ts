import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { matchOwner } from "./ownership.ts";

/** For a user with no home, as in a container. Nothing is found below it, and nothing can be made. */
const NO_HOME = "/dev/null";

/** The user's home folder. */
export const home = (...path: string[]): string =>
  join(Deno.env.get("HOME") || homedir() || NO_HOME, ...path);

/** A path under an XDG base folder. The specification says to ignore a relative one. */
export function xdg(variable: string, fallback: string, ...path: string[]): string {
  const base = Deno.env.get(variable) ?? "";
  return join(isAbsolute(base) ? base : home(fallback), ...path);
}

/** A path in the folder where cliff keeps its store and logs. */
export const statePath = (...path: string[]): string =>
  xdg("XDG_STATE_HOME", ".local/state", "cliff", ...path);

/** Makes a folder, and any missing above it, for the owner of the folder above alone. */
export function makePrivateFolder(path: string): void {
  if (statOf(path)?.isDirectory) return;
  if (!statOf(dirname(path)) && dirname(path) !== path) makePrivateFolder(dirname(path));
  // Recursive, so that it is no error if another process has just made it.
  Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
  matchOwner(path);
}

/** A file's text, or undefined if there is no such file. */
export function readIfExists(path: string): string | undefined {
  try {
    return new TextDecoder().decode(Deno.readFileSync(path));
  } catch (error) {
    if (isAbsence(error)) return;
    throw error;
  }
}

/** The names in a folder, sorted; none if there is no such folder. */
export function namesIn(folder: string): string[] {
  try {
    return [...Deno.readDirSync(folder)].map(({ name }) => name).sort();
  } catch {
    return [];
  }
}

/** Replaces a file in one step, so that a full disk or a crash leaves the old one whole. */
export function writeWhole(path: string, content: string | Uint8Array, mode = 0o600): void {
  makePrivateFolder(dirname(path));
  const draft = `${path}.${Deno.pid}.tmp`;
  try {
    if (typeof content === "string") Deno.writeTextFileSync(draft, content, { mode });
    else Deno.writeFileSync(draft, content, { mode });
    matchOwner(draft, statOf(path) ? path : dirname(path));
    Deno.chmodSync(draft, mode);
    Deno.renameSync(draft, path);
  } finally {
    remove(draft);
  }
}

/** Removes a file or a folder, if it is there. */
export function remove(path: string): void {
  try {
    Deno.removeSync(path, { recursive: true });
  } catch (error) {
    if (!isAbsence(error)) throw error;
  }
}

function isAbsence(error: unknown): boolean {
  return error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory;
}

/** What is at a path, or undefined if nothing can be seen there. */
export function statOf(path: string, stat = Deno.statSync): Deno.FileInfo | undefined {
  try {
    return stat(path);
  } catch {
    return undefined;
  }
}
