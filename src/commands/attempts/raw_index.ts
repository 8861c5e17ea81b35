// git converts files on their way in and out: filters, line ends, `ident`, encodings. What a clean
// filter drops is gone for good, so cliff records files in a repository where all that is off.

import { join } from "node:path";
import { UserError } from "../../base/system/errors.ts";
import { makePrivateFolder, writeWhole } from "../../base/system/paths.ts";
import { type ByteString, textOf } from "./byte_strings.ts";
import { type Entries, isFileOrLink, survey } from "./disk.ts";
import { asRecords, git, nameIn, recordsIn } from "./git.ts";

/** In `info/attributes`, this overrules every `.gitattributes`. */
const NO_CONVERSIONS = "* -text !eol !filter !ident !working-tree-encoding\n";
const NO_USER_SETTINGS = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
/** Its objects are short-lived, and `git~1` is an ordinary name wherever cliff runs. */
const SETTINGS = "[core]\ncompression = 1\nprotectNTFS = false\n";

/** Makes such a repository. It does not copy what the object folder `borrowed` already has. */
export async function makeRawStore(
  store: string,
  objectFormat: string,
  borrowed?: string,
): Promise<void> {
  makePrivateFolder(store);
  const flags = ["--bare", "--template=", `--object-format=${objectFormat}`];
  await git(store, ["init", "--quiet", ...flags], NO_USER_SETTINGS);
  Deno.writeTextFileSync(join(store, "config"), SETTINGS, { append: true });
  writeWhole(join(store, "info/attributes"), NO_CONVERSIONS);
  if (borrowed) writeWhole(join(store, "objects/info/alternates"), `${borrowed}\n`);
}

/** An index, kept in `file`, of the very bytes of some files in `root`. */
export class RawIndex {
  constructor(
    private readonly store: string,
    private readonly root: string,
    readonly file: string,
  ) {}

  /** Runs git on it. */
  git(args: readonly string[], input?: ByteString): Promise<ByteString> {
    const places = { GIT_DIR: this.store, GIT_WORK_TREE: this.root, GIT_INDEX_FILE: this.file };
    return git(this.root, args, { ...NO_USER_SETTINGS, ...places }, input);
  }

  async names(): Promise<ByteString[]> {
    return recordsIn(await this.git(["ls-files", "-z"]));
  }

  /** Takes records from another index's `ls-files --stage`. */
  async addSubmodules(records: readonly ByteString[]): Promise<void> {
    const merged = records.map((record) => record.replace(/ \d\t/, " 0\t"));
    await this.#feed(["--index-info"], merged);
  }

  /** Records what is now at these names, ignored or not, and gives what it found. */
  async update(names: readonly ByteString[]): Promise<Entries> {
    const entries = await survey(this.root, names);
    const others = names.filter((name) => entries.has(name) && !isFileOrLink(entries.get(name)));
    const submodules = await this.#submodulesAmong(others);
    const isThere = (name: ByteString) => isFileOrLink(entries.get(name)) || submodules.has(name);
    const there = names.filter(isThere);
    const gone = names.filter((name) => !isThere(name));
    await this.#feed(["--force-remove", "--stdin"], gone);
    if (there.length === 0) return entries;
    await this.#feed(["--add", "--replace", "--stdin"], there);

    // git passes over a name that it dislikes, such as `.GIT`, and still exits 0.
    const [refused] = new Set(there).difference(new Set(await this.names()));
    if (refused) throw new UserError(`git cannot record ${textOf(refused)}`);
    return entries;
  }

  async writeTree(): Promise<string> {
    return (await this.git(["write-tree"])).trim();
  }

  /** The names at which two trees differ. A rename is two names. */
  async differences(from: string, to: string): Promise<ByteString[]> {
    const flags = ["-r", "-z", "--name-only", "--no-renames"];
    return recordsIn(await this.git(["diff-tree", ...flags, from, to]));
  }

  async #submodulesAmong(names: readonly ByteString[]): Promise<Set<ByteString>> {
    if (names.length === 0) return new Set();
    const staged = recordsIn(await this.git(["ls-files", "-z", "--stage"]));
    const submodules = staged.filter((it) => it.startsWith("160000 ")).map(nameIn);
    return new Set(submodules).intersection(new Set(names));
  }

  /** Gives records to `update-index`, if there are any. */
  async #feed(flags: readonly string[], records: readonly ByteString[]): Promise<void> {
    if (records.length > 0) await this.git(["update-index", "-z", ...flags], asRecords(records));
  }
}
