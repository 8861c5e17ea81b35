import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Command } from "commander";
import { namesIn, remove } from "../../src/base/system/paths.ts";
import { output } from "../../src/base/system/processes.ts";
import { VERSION } from "../../src/base/system/program.ts";
import { shellWord } from "../../src/base/system/quote.ts";
import { sha256 } from "../../src/base/wire/bytes.ts";
import * as values from "../../src/core/settings/values.ts";
import { callersPath, runTask } from "../task.ts";
import { ROOT } from "./bundle.ts";
import { type Archive, formula } from "./formula.ts";
import { build } from "./program.ts";

const TARGETS = {
  "linux-x64": "x86_64-unknown-linux-gnu",
  "linux-arm64": "aarch64-unknown-linux-gnu",
  "darwin-x64": "x86_64-apple-darwin",
  "darwin-arm64": "aarch64-apple-darwin",
};

interface Options {
  local?: true;
  url?: string;
  out: string;
}

/** Everything is built aside first, so that a failure leaves nothing that could be published. */
async function release({ local, url, out }: Options): Promise<void> {
  const staged = await Deno.makeTempDir({ prefix: "cliff-release-" });
  try {
    const archives: Archive[] = [];
    for (const [platform, target] of Object.entries(TARGETS)) {
      if (local && target !== Deno.build.target) continue;
      const folder = join(staged, platform);
      const name = `cliff-${VERSION}-${platform}.tar.gz`;
      await build(folder, target, local ? undefined : "executable");
      await Deno.copyFile(join(ROOT, "LICENSE"), join(folder, "LICENSE"));
      await output(["tar", "-czf", join(staged, name), "-C", folder, ...namesIn(folder)]);
      archives.push({ platform, name, sha256: sha256(await Deno.readFile(join(staged, name))) });
    }

    await Deno.mkdir(out, { recursive: true });
    for (const { name } of archives) await Deno.copyFile(join(staged, name), join(out, name));
    const write = (name: string, text: string) => Deno.writeTextFile(join(out, name), text);
    await write("SHA256SUMS", archives.map(({ name, sha256 }) => `${sha256}  ${name}\n`).join(""));
    const address = url?.replace(/\/+$/, "");
    const folder = address?.endsWith("/releases") ? `${address}/download/v${VERSION}` : address;
    const base = folder ?? pathToFileURL(out).href;
    await write("cliff.rb", formula(archives, base, address?.replace(/\/releases$/, "") ?? base));
    const installer = await Deno.readTextFile(join(ROOT, "install.sh"));
    const stamp = `published_url=${shellWord(address ?? "")}`;
    await write("install.sh", installer.replace("published_url=''", () => stamp));
    console.log(`wrote ${namesIn(out).join(", ")} to ${out}`);
    if (!address) console.error("With no --url, the installer and the formula name no address.");
  } finally {
    remove(staged);
  }
}

await runTask(
  new Command("release")
    .description("build the archives, their sums, the Homebrew formula and the installer")
    .option("--local", "this platform only, and a bundle if no runtime can be downloaded")
    .option(
      "--url <address>",
      "where they will be published: a folder, or a GitHub repository's /releases",
      (text) => values.parseValue(values.url, text, "--url"),
    )
    .option("--out <folder>", "where to put them", callersPath, join(ROOT, "dist", "release"))
    .action(release),
);
