// Which release of an agent a command starts, told without starting it.

import { dirname, join, sep } from "node:path";
import { readIfExists } from "../../base/system/paths.ts";
import { onPath } from "../../base/system/program.ts";
import { object, parseEmbedded, string } from "../../base/wire/json.ts";

const VERSION = /^\d+\.\d+\.\d+/;
/** Where Claude Code's installer and Homebrew keep a release. nvm's `versions/node/…` is not one. */
const VERSIONED_PATH =
  /\/(?:claude\/versions|(?:Cellar|Caskroom)\/[^/]+)\/(\d+\.\d+\.\d+)(?:[/_]|$)/;

export interface Installed {
  /** Its npm package, if it is in one. */
  name?: string;
  version: string;
}

/** `command` is a path, or a name on `PATH`. Undefined if its release cannot be told. */
export function installedPackage(command: string): Installed | undefined {
  const [found] = command.includes(sep) ? [command] : onPath(command);
  if (!found) return undefined;
  try {
    const file = Deno.realPathSync(found);
    if (file.includes("/node_modules/")) return packageAround(file);
    const version = VERSIONED_PATH.exec(file)?.[1];
    return version ? { version } : undefined;
  } catch {
    return undefined;
  }
}

function packageAround(path: string): Installed | undefined {
  const folder = dirname(path);
  if (!folder.includes("/node_modules/")) return undefined;
  const manifest = object(parseEmbedded(readIfExists(join(folder, "package.json")) ?? ""));
  const [name, version] = [string(manifest.name), string(manifest.version)];
  return name && VERSION.test(version) ? { name, version } : packageAround(folder);
}
