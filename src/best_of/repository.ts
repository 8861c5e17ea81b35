import { cpSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { causeOf, UserError } from "../system/errors.ts";
import { writeWhole } from "../system/paths.ts";
import { git, gitLine, listFiles } from "./git.ts";

/** The user's repository. Nothing here writes to it. */
export interface Repository {
  root: string;
  /** The user's folder, from the root. */
  prefix: string;
  commonDir: string;
  head: string;
}

/** The user's files at one moment, as a tree in an object folder of cliff's own. */
export interface Snapshot {
  tree: string;
  objects: string;
  /** Repositories inside this one, whose files it does not hold. */
  nested: string[];
  submodules: string[];
}

/** The repository around `cwd`. Throws if there is none, or if it has no commit. */
export async function findRepository(cwd: string): Promise<Repository> {
  const ask = (...args: string[]) => gitLine(cwd, ["rev-parse", ...args]);
  const root = await ask("--show-toplevel").catch((error) => {
    throw new UserError(`best-of needs a git repository: ${causeOf(error)}`, 2);
  });
  const head = await ask("--verify", "HEAD^{commit}").catch(() => {
    throw new UserError(
      "best-of needs a commit to start from, and this repository has no commits yet",
      2,
    );
  });
  return {
    root,
    head,
    prefix: await ask("--show-prefix"),
    commonDir: resolve(cwd, await ask("--git-common-dir")),
  };
}

/** Records every file that git does not ignore, committed or not, in `folder`. */
export async function takeSnapshot(
  { root, commonDir }: Repository,
  folder: string,
): Promise<Snapshot> {
  const [objects, index] = [join(folder, "objects"), join(folder, "index")];
  writeWhole(join(objects, "info", "alternates"), `${join(commonDir, "objects")}\n`);
  const own = resolve(root, await gitLine(root, ["rev-parse", "--git-path", "index"]));
  // git tells by the index's own time whether a file may have changed since.
  if (existsSync(own)) cpSync(own, index, { preserveTimestamps: true });
  const env = { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: objects };
  const list = (...flags: string[]) => listFiles((args) => git(root, args, env), ...flags);
  // git does not look at a file that it has been told to assume unchanged.
  const flagged = (await list("-v")).filter((line) => /^[a-zS]/.test(line)).map((line) =>
    line.slice(2)
  )
    .filter((name) => existsSync(join(root, name)));
  for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"]) {
    await git(root, ["update-index", flag, "-z", "--stdin"], env, flagged.join("\0"));
  }
  const nested = (await list("--others", "--exclude-standard")).filter((name) =>
    name.endsWith("/")
  );
  await git(root, ["add", "--all", ".", ...nested.map((name) => `:(exclude,literal)${name}`)], env);
  const submodules = (await list("--stage")).filter((line) => line.startsWith("160000"))
    .map((line) => line.replace(/^.*?\t/, ""));
  return { objects, nested, submodules, tree: await gitLine(root, ["write-tree"], env) };
}
