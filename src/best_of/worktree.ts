import { cpSync, existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, writeWhole } from "../system/paths.ts";
import { git, gitLine, listFiles } from "./git.ts";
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
  #baseline = "";
  /** What git ignored at the start. It stays out of the patch even if `.gitignore` changes. */
  #ignored: string[] = [];

  constructor(private readonly folder: string) {
    this.root = join(folder, "tree");
    this.#repository = join(folder, "git");
  }

  /** Checks out the snapshot over the user's HEAD, so that what was uncommitted still is. */
  async create({ root, commonDir, head }: Repository, snapshot: Snapshot): Promise<void> {
    const own = this.#repository;
    makePrivateFolder(own);
    const format = await gitLine(root, ["rev-parse", "--show-object-format"]);
    await git(own, ["init", "--bare", `--object-format=${format}`], {
      GIT_DEFAULT_REF_FORMAT: "files",
    });
    writeWhole(join(own, "objects/info/alternates"), `${snapshot.objects}\n`);
    for (const name of INHERITED.filter((name) => existsSync(join(commonDir, name)))) {
      cpSync(join(commonDir, name), join(own, name), { dereference: true });
    }
    const inOwn = (args: string[], input?: string) => git(own, args, { GIT_DIR: own }, input);
    const configure = (...args: string[]) =>
      git(this.folder, ["config", "--file", join(own, "config"), ...args]);
    for (const name of NOT_INHERITED) await configure("--unset-all", name).catch(() => {});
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
    await git(this.root, ["read-tree", "--reset", "-u", snapshot.tree]);
    cpSync(join(this.#gitDir, "index"), this.#index, { preserveTimestamps: true });
    await git(this.root, ["reset", "--quiet"]);
  }

  /** Takes the files as they are now for the start of the attempt. */
  async markStart(): Promise<void> {
    this.#baseline = await this.#record();
    // A ref keeps it from an agent's `git gc`.
    await this.#git(["update-ref", "refs/cliff/start", this.#baseline]);
    this.#ignored = await this.#list("--others", "--ignored", "--exclude-standard");
  }

  /** Writes all that has changed since the start, committed or not. */
  async writePatch(path: string): Promise<void> {
    const trees = [this.#baseline, await this.#record()];
    await this.#git([
      "diff-tree",
      "--patch",
      "--binary",
      "--find-renames",
      `--output=${path}`,
      ...trees,
    ]);
  }

  /** A diff of what has changed inside these submodules, which no patch of this repository can hold. */
  async changesIn(submodules: readonly string[]): Promise<string> {
    if (submodules.length === 0) return "";
    const flags = ["--no-ext-diff", "--submodule=diff", "--ignore-submodules=none", this.#baseline];
    return await this.#git(["diff", ...flags, "--", ...submodules], this.#ours);
  }

  get #gitDir(): string {
    return join(this.#repository, "worktrees", "tree");
  }

  /** cliff's own index, which no command of the agent's can disturb. */
  get #index(): string {
    return join(this.folder, "index");
  }

  get #ours(): Record<string, string> {
    return { GIT_INDEX_FILE: this.#index };
  }

  async #record(): Promise<string> {
    const update = (flags: string[], names: string[]) =>
      this.#git(["update-index", ...flags, "-z", "--stdin"], this.#ours, names.join("\0"));
    await this.#addAll();
    await update(["--force-remove"], this.#ignored);
    const forced = await listFiles(
      (args) => this.#git(args),
      "--cached",
      "--ignored",
      "--exclude-standard",
    );
    await update(["--add", "--remove"], forced);
    return (await this.#git(["write-tree"], this.#ours)).trim();
  }

  /** Project generators run `git init`, and git adds no file of an inner repository until that is hidden. */
  async #addAll(depth = 0): Promise<void> {
    const nested = (await this.#list("--others", "--exclude-standard")).find((name) =>
      name.endsWith("/")
    );
    if (!nested) return void await this.#git(["add", "--all"], this.#ours);
    const [place, aside] = [join(this.root, nested, ".git"), join(this.folder, `nested-${depth}`)];
    renameSync(place, aside);
    await this.#addAll(depth + 1);
    renameSync(aside, place);
  }

  #list(...flags: string[]): Promise<string[]> {
    return listFiles((args) => this.#git(args, this.#ours), ...flags);
  }

  #git(args: string[], env = {}, input?: string): Promise<string> {
    return git(this.root, args, { GIT_DIR: this.#gitDir, GIT_WORK_TREE: this.root, ...env }, input);
  }
}
