// A tool that loads a `.env` lets the environment win, so a variable of cliff's would hide the
// address there while the key beside it is still used.

import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { home, readIfExists, statOf, xdg } from "../../base/system/paths.ts";
import type { Provider } from "../../core/dialects/dialect.ts";
import { probe } from "../../core/server/probe.ts";
import { isSameApi } from "../../core/upstreams/addresses.ts";
import { PROVIDERS } from "../../core/upstreams/providers.ts";
import type { BaseUrl, EnvFile } from "./launcher.ts";

/** Those of the files that can be read, in the same order. */
export function readEnvFiles(paths: readonly string[]): EnvFile[] {
  // A virtualenv is often named `.env`, and a password manager's pipe would block.
  return [...new Set(paths)].filter((path) => statOf(path)?.isFile).flatMap((path) => {
    try {
      const text = (readIfExists(path) ?? "").replace(/^[ \t]*(?:export[ \t]+)?/gm, "");
      return { path, variables: parseEnv(text) };
    } catch {
      return []; // Nor can the tool read it.
    }
  });
}

/** A folder and all those above it, nearest first. */
export function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];
}

/** Where tools look, when started in `cwd`. Some keep a file in a folder named after them. */
export function usualEnvFiles(cwd: string, tool: string): EnvFile[] {
  const names = [".env.local", ".env", join(`.${tool}`, ".env")];
  const folders = [...foldersUpFrom(cwd), home()];
  const configName = tool === "mini" ? "mini-swe-agent" : tool;
  return readEnvFiles([
    ...folders.flatMap((folder) => names.map((name) => join(folder, name))),
    xdg("XDG_CONFIG_HOME", ".config", configName, ".env"),
    home("Library/Application Support", configName, ".env"),
  ]);
}

/** The first file that sets the variable to an address other than those `expected`. */
export function fileThatDiffers(
  files: readonly EnvFile[],
  name: string,
  ...expected: string[]
): EnvFile | undefined {
  return files.find(({ variables: { [name]: url } }) =>
    url && !expected.some((other) => isSameApi(url, other))
  );
}

/**
 * The base URL that the variable `name` stands for: its `value`, or else `fallback`. It is in doubt
 * if a file has another that only cliff's variable would hide.
 */
export async function unlessHiding(
  files: readonly EnvFile[],
  provider: Provider,
  name: string,
  value: string | undefined,
  fallback?: string,
): Promise<BaseUrl | undefined> {
  const own = value || fallback;
  if (!files.some(({ variables }) => variables[name])) return own;
  const url = URL.parse(own ?? "");
  const cliff = url?.protocol === "http:" ? await probe(url.origin) : undefined;
  // A value that `cliff enable` put in the shell is not the user's choice over the file.
  if (value && !cliff) return own;
  const address = own || PROVIDERS[provider].address;
  const file = fileThatDiffers(files, name, address, cliff?.upstreams?.[provider] ?? address);
  return file ? { doubt: `${file.path} sets ${name}, which the command may or may not use` } : own;
}
