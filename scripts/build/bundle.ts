import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { namesIn } from "../../src/base/system/paths.ts";
import { output } from "../../src/base/system/processes.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The file that a bundle starts from. */
export const ENTRY = "main.js";

/** Runs this Deno in the project's folder. */
export const deno = (...args: string[]): Promise<string> =>
  output([Deno.execPath(), ...args], { cwd: ROOT, env: { NO_COLOR: "1", RUST_BACKTRACE: "0" } });

/** In chunks, so that a command does not load the price list or AWS's libraries to start. */
export async function bundle(folder: string): Promise<void> {
  await deno("bundle", "--quiet", "--minify", "--code-splitting", "--outdir", folder, "main.ts");
  unwrapCommonJs(folder);
}

/**
 * A CommonJS module that is a chunk has only a default export, but its importers expect names.
 * `deno bundle` has no plugins, so this edits its output.
 */
function unwrapCommonJs(folder: string): void {
  const chunks = namesIn(folder).map((name) => {
    return { name, text: Deno.readTextFileSync(join(folder, name)) };
  });
  const commonJs = chunks.filter(({ text }) => /export default [\w$]+\(\);\s*$/.test(text));
  const names = commonJs.map(({ name }) => RegExp.escape(name)).join("|");
  const imports = RegExp(`\\bimport\\("\\./(?:${names})"\\)`, "g");
  const importers = chunks.filter(({ text }) => text.search(imports) >= 0);
  if (importers.length === 0) throw new Error("the bundle imports no CommonJS chunk");
  for (const { name, text } of importers) {
    Deno.writeTextFileSync(join(folder, name), text.replace(imports, "$&.then(m=>m.default)"));
  }
}
