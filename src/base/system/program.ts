// This program as a file: a compiled executable, a bundle behind a launcher, or source.

import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import manifest from "../../../deno.json" with { type: "json" };
import { statOf } from "./paths.ts";

/** This release. */
export const VERSION: string = manifest.version;

/** The folder beside a launcher that holds its bundle and its private copy of Deno. */
export const RUNTIME_FOLDER = ".cliff-runtime";

const script = Deno.build.standalone ? undefined : fileURLToPath(Deno.mainModule);
const isBundle = script !== undefined && basename(dirname(script)) === RUNTIME_FOLDER;
/** The file that an upgrade replaces. */
const file = isBundle ? join(script, "../../cliff") : script ?? Deno.execPath();

function identity(path: string): string | undefined {
  const found = statOf(path);
  return found && `${found.ino} ${found.mtime?.getTime()}`;
}

const atStart = identity(file);

/** Whether the program on disk has been replaced since this process started. */
export function isStale(): boolean {
  return identity(file) !== atStart;
}

/** A command line that starts cliff, now and after an upgrade. */
export function ownCommand(): string[] {
  if (script && !isBundle) return [Deno.execPath(), "run", "-A", script];
  // Homebrew's link on PATH outlives the versioned folder that it points into.
  return [onPath("cliff").find((path) => identity(path) === atStart) ?? file];
}

/** Every file of this name in the absolute folders of `PATH`. */
export function onPath(name: string): string[] {
  return (Deno.env.get("PATH") ?? "").split(":").filter((folder) => folder.startsWith("/"))
    .map((folder) => join(folder, name)).filter(identity);
}
