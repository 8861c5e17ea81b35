import { join, resolve } from "node:path";
import { causeOf, UserError } from "../../base/system/errors.ts";
import type { ByteString } from "./byte_strings.ts";
import type { Entries } from "./disk.ts";
import { git, gitLine, isInnerRepository, nameIn, recordsIn } from "./git.ts";
import { makeRawStore, RawIndex } from "./raw_index.ts";

/** The user's repository. Nothing here writes to it. */
export interface Repository {
  root: string;
  /** The user's folder, from the root. */
  prefix: string;
  commonDir: string;
  head: string;
  /** The hash that names its objects. */
  objectFormat: string;
}

/** The user's files at one moment, byte for byte, as a tree in a store of cliff's own. */
export interface Snapshot {
  store: string;
  tree: string;
  /** For the permissions, which a tree does not hold. */
  entries: Entries;
  /** Repositories inside this one, whose files it does not hold. */
  nested: ByteString[];
  submodules: ByteString[];
  /** Tracked files that a sparse checkout keeps off the disk. */
  skipped: ByteString[];
}

/** The repository around `cwd`, for the command `label`. Throws unless there is one with a commit. */
export async function findRepository(cwd: string, label: string): Promise<Repository> {
  const ask = (...args: string[]) => gitLine(cwd, ["rev-parse", ...args]);
  const root = await ask("--show-toplevel").catch((error) => {
    throw new UserError(`${label} needs a git repository: ${causeOf(error)}`, 2);
  });
  const head = await ask("--verify", "HEAD^{commit}").catch(() => {
    throw new UserError(
      `${label} needs a commit to start from, and this repository has no commits yet`,
      2,
    );
  });
  return {
    root,
    head,
    objectFormat: await ask("--show-object-format"),
    prefix: await ask("--show-prefix"),
    commonDir: resolve(cwd, await ask("--git-common-dir")),
  };
}

/** Records every file that git does not ignore, committed or not, in `folder`. */
export async function takeSnapshot(repository: Repository, folder: string): Promise<Snapshot> {
  const { root } = repository;
  const list = async (...flags: string[]) =>
    recordsIn(await git(root, ["ls-files", "-z", ...flags]));
  const tracked = await list("--stage");
  const untracked = await list("--others", "--exclude-standard");
  const submodules = tracked.filter(isSubmodule);

  const store = await makeStore(repository, folder);
  const index = new RawIndex(store, root, join(folder, "index"));
  await index.addSubmodules(submodules);
  const entries = await index.update([
    ...tracked.map(nameIn),
    ...untracked.filter((name) => !isInnerRepository(name)),
  ]);
  const flagged = (await list("-t")).filter((record) => record.startsWith("S "));
  return {
    store,
    entries,
    tree: await index.writeTree(),
    nested: untracked.filter(isInnerRepository),
    submodules: submodules.map(nameIn),
    skipped: flagged.map((record) => record.slice(2)).filter((name) => !entries.has(name)),
  };
}

/** The hash of the commit that a name such as `main~2` stands for, if there is one. */
export function commitNamed({ root }: Repository, name: string): Promise<string | undefined> {
  const args = ["rev-parse", "--verify", "--end-of-options", `${name}^{commit}`];
  return gitLine(root, args).then((hash) => /^\w+$/.test(hash) ? hash : undefined, () => undefined);
}

/** The files of a commit, as git stores them. */
export async function snapshotOfCommit(
  repository: Repository,
  commit: string,
  folder: string,
): Promise<Snapshot> {
  const { root } = repository;
  const records = recordsIn(await git(root, ["ls-tree", "-r", "-z", commit]));
  return {
    store: await makeStore(repository, folder),
    entries: new Map(),
    tree: await gitLine(root, ["rev-parse", `${commit}^{tree}`]),
    nested: [],
    submodules: records.filter(isSubmodule).map(nameIn),
    skipped: [],
  };
}

const isSubmodule = (record: ByteString) => record.startsWith("160000 ");

async function makeStore({ commonDir, objectFormat }: Repository, folder: string): Promise<string> {
  const store = join(folder, "store");
  await makeRawStore(store, objectFormat, join(commonDir, "objects"));
  return store;
}
