// Builds the `cliff` program into a folder.

import { join } from "node:path";
import manifest from "../../deno.json" with { type: "json" };
import { causeOf, UserError } from "../../src/base/system/errors.ts";
import { namesIn, remove } from "../../src/base/system/paths.ts";
import { RUNTIME_FOLDER } from "../../src/base/system/program.ts";
import { sha256 } from "../../src/base/wire/bytes.ts";
import { bundle, deno, ENTRY } from "./bundle.ts";
import { launcher } from "./launcher.ts";

const V8_FLAGS = [
  // A smaller young generation saves a busy daemon about 50 MB, and costs no time. One that
  // starts at its full size saves every command some collections.
  "--min-semi-space-size=4",
  "--max-semi-space-size=4",
  // V8 would let evicted histories pile up to several times the live heap before collecting.
  "--heap-growing-percent=30",
];

/** Without `--no-config`, a `deno.json` or `package.json` in the user's folder would be read. */
const RUNTIME_FLAGS = ["-A", "--no-config", "--no-lock", "--no-npm", "--no-remote", "--no-check"]
  .concat(manifest.unstable.map((feature) => `--unstable-${feature}`))
  .concat(`--v8-flags=${V8_FLAGS.join(",")}`);

/** One file, or a launcher with a bundle and a copy of this Deno beside it. */
export const FORMS = ["executable", "bundle"] as const;
export type Form = (typeof FORMS)[number];

/**
 * Writes a standalone `cliff` for `target` into `folder`. With no `form` it is an executable, or a
 * bundle if the runtime for that cannot be downloaded.
 */
export async function build(folder: string, target: string, form?: Form): Promise<void> {
  await Deno.mkdir(folder, { recursive: true });
  for (const name of ["cliff", RUNTIME_FOLDER]) remove(join(folder, name));
  if (form === "bundle") return await writeBundle(folder);
  try {
    await writeExecutable(folder, target);
  } catch (error) {
    if (!/denort/.test(causeOf(error))) throw error;
    const problem = `deno compile could not download its runtime (denort) for ${target}`;
    if (form === "executable") throw new UserError(problem);
    console.error(`${problem},\nso this build is a bundle with a private copy of Deno.`);
    await writeBundle(folder);
  }
}

async function writeExecutable(folder: string, target: string): Promise<void> {
  const work = await Deno.makeTempDir({ prefix: "cliff-build-" });
  try {
    await bundle(work);
    const out = ["--target", target, "--output", join(folder, "cliff")];
    await deno("compile", ...RUNTIME_FLAGS, ...out, join(work, ENTRY));
  } finally {
    remove(work);
  }
}

/** Files are named by version, so that an upgrade can add them before it swaps the launcher. */
async function writeBundle(folder: string): Promise<void> {
  const lib = join(folder, RUNTIME_FOLDER);
  await bundle(lib);
  const runtime = `deno-${Deno.version.deno}`;
  const code = `cliff-${sha256(await Deno.readFile(join(lib, ENTRY))).slice(0, 16)}.js`;
  await Deno.rename(join(lib, ENTRY), join(lib, code));
  await Deno.copyFile(Deno.execPath(), join(lib, runtime));
  // Deno asks the nearest package.json what kind of module a file is, even under `--no-config`.
  await Deno.writeTextFile(join(lib, "package.json"), '{ "type": "module" }\n');
  const script = launcher({ runtime, flags: RUNTIME_FLAGS, code, files: namesIn(lib) });
  await Deno.writeTextFile(join(folder, "cliff"), script, { mode: 0o755 });
}
