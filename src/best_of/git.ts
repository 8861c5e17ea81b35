import { output } from "../system/processes.ts";

/** Set when cliff is run from a git hook, these would point every git command at the user's repository. */
const LOCATING = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

/** The environment for anything that runs in a worktree. */
export function worktreeEnvironment(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !LOCATING.test(name)),
  );
}

/** Runs git with none of the user's hooks, and out of reach of Ctrl-C, which must leave it time to save. */
export function git(
  cwd: string,
  args: readonly string[],
  env: Record<string, string> = {},
  input?: string,
): Promise<string> {
  const quiet = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false"];
  const command = ["git", ...quiet.flatMap((setting) => ["-c", setting]), ...args];
  const options = {
    cwd,
    clearEnv: true,
    env: { ...worktreeEnvironment(), ...env },
    detached: true,
  };
  return output(command, options, { input, called: `git ${args[0]}` });
}

/** The same, for a command that prints one line. */
export async function gitLine(...call: Parameters<typeof git>): Promise<string> {
  return (await git(...call)).replace(/\n$/, "");
}

/** The lines of `git ls-files`, run by `run`. A repository inside the tree is one name, with a slash. */
export async function listFiles(
  run: (args: string[]) => Promise<string>,
  ...flags: string[]
): Promise<string[]> {
  return (await run(["ls-files", "-z", ...flags])).split("\0").filter(Boolean);
}
