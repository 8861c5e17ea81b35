import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, namesIn, remove, writeWhole } from "../../base/system/paths.ts";
import { bytesOf, type ByteString, pathIn, textOf } from "./byte_strings.ts";
import type { Change } from "./change.ts";
import { type Entries, move, setMode, survey } from "./disk.ts";
import { asRecords, git, isInnerRepository, recordsIn } from "./git.ts";
import { RawIndex } from "./raw_index.ts";
import type { Repository, Snapshot } from "./repository.ts";

/** What else decides how a repository's files are read. */
const INHERITED = ["config", "shallow", "info/exclude", "info/attributes"];
/** Settings that describe the user's own layout on disk. */
const NOT_INHERITED = [
  "core.worktree",
  "core.sparseCheckout",
  "extensions.worktreeConfig",
  "extensions.refStorage",
];

/**
 * One attempt's worktree. It belongs to a private repository that borrows the user's objects:
 * worktrees share branches and the stash, so an agent in one of the user's own could change those.
 */
export class Worktree {
  readonly root: string;
  #repository: string;
  /** cliff's own record of the files, which no command of the agent's can disturb. */
  #index: RawIndex;
  #start = { tree: "", entries: new Map() as Entries, inEmptySubmodules: new Set<string>() };
  /** What git ignored at the start. It stays out of the patch even if `.gitignore` changes. */
  #ignored = new Set<ByteString>();

  constructor(private readonly folder: string, private readonly snapshot: Snapshot) {
    this.root = join(folder, "tree");
    this.#repository = join(folder, "git");
    this.#index = new RawIndex(snapshot.store, this.root, join(folder, "index"));
  }

  /** Checks out the snapshot over the user's HEAD, so that what was uncommitted still is. */
  async create(repository: Repository): Promise<void> {
    const { tree, entries, skipped } = this.snapshot;
    await this.#makeRepository(repository);
    await this.#index.git(["read-tree", "--reset", "-u", tree]);
    for (const [name, { kind, mode }] of await survey(this.root, entries.keys())) {
      const wanted = entries.get(name)?.mode ?? mode;
      if (wanted === mode || kind === "link") continue;
      await setMode(pathIn(this.root, name), kind === "folder" ? wanted | 0o700 : wanted);
    }
    await this.#git(["read-tree", "HEAD"]);
    // These run the user's filters, which may not work here. The attempt can start all the same.
    await this.#git(["checkout-index", "-z", "--stdin"], asRecords(skipped)).catch(() => {});
    await this.#git(["update-index", "-q", "--refresh"]).catch(() => {});
  }

  /** Takes the files as they are now for the start of the attempt. */
  async markStart(): Promise<void> {
    this.#start = { ...await this.#record(), inEmptySubmodules: this.#inEmptySubmodules() };
    this.#ignored = new Set(await this.#unrecorded("--ignored"));
  }

  /** Writes a patch of all that has changed since the start, committed or not. */
  async saveChange(patch: string): Promise<Change> {
    const [start, end] = [this.#start, await this.#record()];
    const flags = ["--patch", "--binary", "--find-renames", `--output=${patch}`];
    await this.#index.git(["diff-tree", ...flags, start.tree, end.tree]).catch((error) => {
      // Half a patch could pass for a whole one.
      remove(patch);
      throw error;
    });
    const names = await this.#index.differences(start.tree, end.tree);
    return { patch, names, start: start.entries, end: end.entries };
  }

  /** What has changed inside submodules, which no patch of this repository can hold. */
  async changesInSubmodules(): Promise<string> {
    const paths = this.snapshot.submodules.map((name) => `:(literal)${textOf(name)}`);
    if (paths.length === 0) return "";
    const flags = ["--no-ext-diff", "--submodule=diff", "--ignore-submodules=none"];
    const diff = await this.#index.git(["diff", ...flags, this.#start.tree, "--", ...paths]);
    const strays = this.#inEmptySubmodules().difference(this.#start.inEmptySubmodules);
    return textOf(diff) + [...strays].join("\n");
  }

  /** git does not look into the folder of a submodule that is not checked out. */
  #inEmptySubmodules(): Set<string> {
    const paths = this.snapshot.submodules.map(textOf).flatMap((submodule) => {
      const names = namesIn(join(this.root, submodule));
      return names.includes(".git") ? [] : names.map((name) => join(submodule, name));
    });
    return new Set(paths);
  }

  async #makeRepository({ root, commonDir, head, objectFormat }: Repository): Promise<void> {
    const own = this.#repository;
    makePrivateFolder(own);
    await git(own, ["init", "--quiet", "--bare", `--object-format=${objectFormat}`], {
      GIT_DEFAULT_REF_FORMAT: "files",
    });
    writeWhole(join(own, "objects/info/alternates"), `${join(commonDir, "objects")}\n`);
    for (const name of INHERITED.filter((name) => existsSync(join(commonDir, name)))) {
      cpSync(join(commonDir, name), join(own, name), { dereference: true });
    }
    const inOwn = (args: string[], input?: string) => git(own, args, { GIT_DIR: own }, input);
    const configure = (...args: string[]) =>
      git(this.folder, ["config", "--file", join(own, "config"), ...args]);
    const inherited = (await configure("--list", "--name-only")).split("\n");
    for (const name of NOT_INHERITED) {
      if (inherited.includes(name.toLowerCase())) await configure("--unset-all", name);
    }
    await configure("core.bare", "true");
    await configure("lfs.storage", join(commonDir, "lfs"));
    const refs = [
      "--format=create %(refname) %(objectname)",
      "refs/heads",
      "refs/tags",
      "refs/remotes",
    ];
    await inOwn(["update-ref", "--stdin"], await git(root, ["for-each-ref", ...refs]));
    await inOwn(["worktree", "add", "--detach", "--no-checkout", this.root, head]);
  }

  async #record(): Promise<{ tree: string; entries: Entries }> {
    // What is gone leaves the index first, or it would hide a repository that took its name.
    const known = await this.#index.update(await this.#index.names());
    const fresh = (await this.#newFiles()).filter((name) => !this.#ignored.has(name));
    const forced = await this.#git([
      "ls-files",
      "-z",
      "--cached",
      "--ignored",
      "--exclude-standard",
    ]);
    const added = await this.#index.update([...fresh, ...recordsIn(forced)]);
    return { tree: await this.#index.writeTree(), entries: new Map([...known, ...added]) };
  }

  /** Project generators run `git init`, and git lists no file of an inner repository until that is hidden. */
  async #newFiles(depth = 0): Promise<ByteString[]> {
    const names = await this.#unrecorded();
    const hidden: { place: ByteString; aside: ByteString }[] = [];
    try {
      for (const inner of names.filter(isInnerRepository)) {
        const place = pathIn(this.root, `${inner}.git`);
        const aside = bytesOf(join(this.folder, `nested-${depth}-${hidden.length}`));
        await move(place, aside);
        hidden.push({ place, aside });
      }
      return hidden.length === 0 ? names : await this.#newFiles(depth + 1);
    } finally {
      for (const { place, aside } of hidden) await move(aside, place);
    }
  }

  /** The files that cliff's index lacks, under the ignore rules that the agent sees. */
  async #unrecorded(...flags: string[]): Promise<ByteString[]> {
    const args = ["ls-files", "-z", "--others", "--exclude-standard", ...flags];
    return recordsIn(await this.#git(args, "", { GIT_INDEX_FILE: this.#index.file }));
  }

  /** git as the agent has it: with the user's settings and filters. */
  #git(args: string[], input?: ByteString, env = {}): Promise<ByteString> {
    const gitDir = join(this.#repository, "worktrees", "tree");
    return git(this.root, args, { GIT_DIR: gitDir, GIT_WORK_TREE: this.root, ...env }, input);
  }
}
