// One build of the working tree for all the system tests, and releases made of it.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { namesIn, remove } from "../../src/base/system/paths.ts";
import { output } from "../../src/base/system/processes.ts";
import { RUNTIME_FOLDER, VERSION } from "../../src/base/system/program.ts";
import { sha256 } from "../../src/base/wire/bytes.ts";
import { NOWHERE, ROOT } from "./cliff.ts";

/** Builds get this Deno. A download of `deno compile`'s runtime goes nowhere, so all machines agree. */
export const BUILD = { PATH: `${dirname(Deno.execPath())}:/usr/bin:/bin`, HTTPS_PROXY: NOWHERE };

const PLATFORM = `${Deno.build.os}-${Deno.build.arch === "aarch64" ? "arm64" : "x64"}`;
const BUILDS = `${ROOT}dist/tested`;

// Deno fetches its bundler on first use, which those builds could not.
await output([Deno.execPath(), "bundle", "--quiet", `${ROOT}src/core/store/ledger.ts`]);

/** Test files share no memory, so the build is kept on disk, under a hash of its sources. */
async function sharedBuild() {
  const sources =
    "find src scripts/build main.ts deno.json deno.lock -type f -exec cksum {} + | sort";
  const folder = `${BUILDS}/${sha256(await output(["sh", "-c", sources], { cwd: ROOT }))}`;
  if (existsSync(folder)) return folder;
  remove(BUILDS);
  const draft = `${folder}.draft`;
  const compile = [Deno.execPath(), "run", "-A", `${ROOT}scripts/build/compile.ts`];
  await output([...compile, "--form", "bundle", "--out", draft]);
  // With a link in the place of the copy of Deno, the build is quick to copy and to pack.
  const runtime = `${draft}/${RUNTIME_FOLDER}/deno-${Deno.version.deno}`;
  Deno.removeSync(runtime);
  Deno.symlinkSync(Deno.execPath(), runtime);
  Deno.renameSync(draft, folder);
  return folder;
}

let built;

/** Puts a launcher and its bundle in `folder`, and gives the launcher's path. */
export async function copyBuild(folder) {
  Deno.mkdirSync(folder, { recursive: true });
  await output(["cp", "-RP", `${await (built ??= sharedBuild())}/.`, folder]);
  return `${folder}/cliff`;
}

/** The files of the bundle in `folder`, each with its path and text. */
export function chunksIn(folder) {
  return namesIn(`${folder}/${RUNTIME_FOLDER}`).filter((name) => name.endsWith(".js"))
    .map((name) => `${folder}/${RUNTIME_FOLDER}/${name}`)
    .map((path) => ({ path, text: Deno.readTextFileSync(path) }));
}

/** Packs the program in `folder` as a release in `out`, and gives the archive's checksum. */
export async function pack(folder, out, version = VERSION) {
  const name = `cliff-${version}-${PLATFORM}.tar.gz`;
  Deno.mkdirSync(out, { recursive: true });
  await output(["tar", "-czf", `${out}/${name}`, "-C", folder, ...namesIn(folder)]);
  const sum = sha256(Deno.readFileSync(`${out}/${name}`));
  Deno.writeTextFileSync(`${out}/SHA256SUMS`, `${sum}  ${name}\n`);
  return sum;
}

/** Runs `install.sh` on a release of the program in `folder`. */
export async function installFrom(box, folder, env = {}) {
  await pack(folder, `${box.home}/release`);
  const release = { CLIFF_RELEASE_URL: `file://${box.home}/release`, ...env };
  return await box.exec(["sh", `${ROOT}install.sh`], { env: release });
}

/** What a command printed. It must exit 0. */
export async function ok(box, command, options) {
  const { code, stdout, stderr } = await box.exec(command, options);
  assert.equal(code, 0, `${command}\n${stdout}${stderr}`);
  return stdout + stderr;
}
