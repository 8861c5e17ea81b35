import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, writeWhole } from "../system/paths.ts";
import { git, gitLine } from "./git.ts";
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

  get #gitDir(): string {
    return join(this.#repository, "worktrees", "tree");
  }

  /** cliff's own index, which no command of the agent's can disturb. */
  get #index(): string {
    return join(this.folder, "index");
  }

  async #record(): Promise<string> {
    const ours = { GIT_INDEX_FILE: this.#index };
    await this.#git(["add", "--all"], ours);
    const forced = await this.#git([
      "ls-files",
      "-z",
      "--cached",
      "--ignored",
      "--exclude-standard",
    ]);
    await this.#git(["update-index", "--add", "--remove", "-z", "--stdin"], ours, forced);
    return (await this.#git(["write-tree"], ours)).trim();
  }

  #git(args: string[], env = {}, input?: string): Promise<string> {
    return git(this.root, args, { GIT_DIR: this.#gitDir, GIT_WORK_TREE: this.root, ...env }, input);
  }
}
