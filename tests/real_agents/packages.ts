// The agents' packages. Each version has a folder of its own, outside the checkout.

import { existsSync } from "node:fs";
import { AGENTS } from "../../src/agents/registry.ts";

const CACHE = `${Deno.env.get("XDG_CACHE_HOME") || `${Deno.env.get("HOME")}/.cache`}/cliff`;

/** Every agent runs on this Node, since some refuse an older one. */
const NODE_VERSION = 22;
const NODE = `${CACHE}/node-${NODE_VERSION}`;
export const NODE_BIN = `${NODE}/bin`;

/** pi before it was renamed, which people still use. */
const OLD_PI = { package: "@mariozechner/pi-coding-agent", version: "0.73.1" };

/** Versions by package. */
export const PINNED = Object.fromEntries(
  [...AGENTS.flatMap(({ tested }) => tested ?? []), OLD_PI].map((it) => [it.package, it.version]),
);

/** `--latest` gives the tests other versions in this variable. */
export const IS_LATEST = Deno.env.has("LATEST_AGENTS");
export const VERSIONS = IS_LATEST ? JSON.parse(Deno.env.get("LATEST_AGENTS")) : PINNED;

export const PLATFORM = `linux-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;

const folderOf = (name, version) => `${CACHE}/agents/${name.replace("/", "+")}@${version}`;

/** The `node_modules` that holds a package and what it depends on. */
export function modulesOf(name) {
  if (!VERSIONS[name]) {
    throw new Error(`no agent in the registry has ${name} as its tested package`);
  }
  return `${folderOf(name, VERSIONS[name])}/node_modules`;
}

export async function latestVersions() {
  const latest = async (name) => [name, await output("npm", "view", name, "version")];
  return Object.fromEntries(await Promise.all(Object.keys(PINNED).map(latest)));
}

export async function install(versions) {
  await once(NODE, () => {
    const source = ["--channel", "conda-forge", `nodejs=${NODE_VERSION}`];
    return output("micromamba", "create", "--yes", "--quiet", "--prefix", NODE, ...source);
  });
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel", "error"];
  await Promise.all(
    Object.entries(versions).map(([name, version]) => {
      const folder = folderOf(name, version);
      const args = ["install", "--prefix", folder, ...flags, `${name}@${version}`];
      return once(folder, () => output(`${NODE_BIN}/npm`, ...args));
    }),
  );
}

/** Fills a folder, unless that was done to the end before. */
async function once(folder, fill) {
  if (existsSync(`${folder}/installed`)) return;
  console.error(`Installing ${folder}`);
  if (existsSync(folder)) await Deno.remove(folder, { recursive: true });
  await fill();
  await Deno.writeTextFile(`${folder}/installed`, "");
}

async function output(program, ...args) {
  const env = { PATH: `${NODE_BIN}:${Deno.env.get("PATH")}` };
  const { success, stdout } = await new Deno.Command(program, { args, env, stderr: "inherit" })
    .output();
  if (!success) throw new Error(`${program} ${args.join(" ")} failed`);
  return new TextDecoder().decode(stdout).trim();
}
