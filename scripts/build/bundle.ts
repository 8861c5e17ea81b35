// Bundles cliff, mends the result, and takes out what would slow every start. `deno bundle` has
// no plugins, so these are edits to its output. Each must find its place, or the build fails.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { namesIn } from "../../src/base/system/paths.ts";
import { output } from "../../src/base/system/processes.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The file that a bundle starts from. */
export const ENTRY = "main.js";

/** Commander needs these only to print, and for subcommands that are programs of their own. */
const COMMANDER_BUILTINS = ["node:child_process", "node:fs", "node:process"];

/** The large files that are imported on demand by a chunk that is loaded at the start. */
const LOADED_LATER = ["proxy", "server", "catalogue"];

/** Runs this Deno in the project's folder. */
export const deno = (...args: string[]): Promise<string> =>
  output([Deno.execPath(), ...args], { cwd: ROOT, env: { NO_COLOR: "1", RUST_BACKTRACE: "0" } });

/** In chunks, so that a command does not load the price list or AWS's libraries to start. */
export async function bundle(folder: string): Promise<void> {
  await deno("bundle", "--quiet", "--minify", "--code-splitting", "--outdir", folder, "main.ts");
  unwrapCommonJs(folder);
  loadBuiltinsOnUse(folder);
}

/** A CommonJS module that is a chunk has only a default export, but its importers expect names. */
function unwrapCommonJs(folder: string): void {
  const isCommonJs = (name: string) =>
    /export default [\w$]+\(\);\s*$/.test(Deno.readTextFileSync(join(folder, name)));
  const names = namesIn(folder).filter(isCommonJs).map(RegExp.escape).join("|");
  edit(chunksIn(folder), RegExp(`\\bimport\\("\\./(?:${names})"\\)`, "g"), "$&.then(m=>m.default)");
}

function loadBuiltinsOnUse(folder: string): void {
  const entry = [join(folder, ENTRY)];
  for (const name of COMMANDER_BUILTINS) {
    const onFirstUse = `new Proxy({},{get:(_,key)=>${builtin(name)}[key]})`;
    edit(entry, RegExp(`import ([\\w$]+) from"${name}"`, "g"), `var $1=${onFirstUse}`);
  }
  // Only AWS's libraries call `require`, but it is made in the chunk that all the others import.
  edit(
    chunksIn(folder),
    /import\{createRequire as (\w+)\} from "node:module"/g,
    `var $1=url=>id=>${builtin("node:module")}.createRequire(url)(id)`,
  );
}

/**
 * Before it runs a file, `deno run` reads all that the file could ever import, but it does not
 * follow a computed name. A proxy still reads all its own chunks at once, and so outlives their
 * removal by an upgrade. This is not for `deno compile`, which would leave the chunks out.
 */
export function deferReading(folder: string): void {
  const importOf = (name: string) => RegExp(`\\bimport\\(("\\./${name}-\\w+\\.js")\\)`, "g");
  const computed = "import(String($1))";
  edit([join(folder, ENTRY)], importOf("[\\w-]+"), computed);
  for (const name of LOADED_LATER) edit(chunksIn(folder), importOf(name), computed);

  // Deno's first reading of the proxy takes 45 MB that it never gives back, and is then cached. So
  // the commands that start a service name its code, and read it before the service does.
  const service = chunkNamed(folder, "serve");
  const mention = `;()=>import("./${service}");\n`;
  Deno.writeTextFileSync(join(folder, chunkNamed(folder, "lifecycle")), mention, { append: true });
}

const builtin = (name: string) => `globalThis.process.getBuiltinModule("${name}")`;

const chunksIn = (folder: string) => namesIn(folder).map((name) => join(folder, name));

function chunkNamed(folder: string, name: string): string {
  const chunk = namesIn(folder).find((file) => file.startsWith(`${name}-`));
  if (!chunk) throw new Error(`the bundle has no chunk named ${name}`);
  return chunk;
}

function edit(files: readonly string[], pattern: RegExp, replacement: string): void {
  let isFound = false;
  for (const file of files) {
    const text = Deno.readTextFileSync(file);
    const edited = text.replace(pattern, replacement);
    if (edited === text) continue;
    Deno.writeTextFileSync(file, edited);
    isFound = true;
  }
  if (!isFound) throw new Error(`the bundle has nothing that matches ${pattern}`);
}
