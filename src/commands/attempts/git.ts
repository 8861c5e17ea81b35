import { type ByteString, exchangeBytes, textOf } from "./byte_strings.ts";

/** Set when cliff is run from a git hook, these would point every git command at the user's repository. */
const LOCATING = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

/** The environment for anything that runs in a worktree. */
export function worktreeEnvironment(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !LOCATING.test(name)),
  );
}

/** Runs git with none of the user's hooks. */
export function git(
  cwd: string,
  args: readonly string[],
  env: Record<string, string> = {},
  input: ByteString = "",
): Promise<ByteString> {
  const quiet = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false"];
  const options = {
    args: [...quiet.flatMap((setting) => ["-c", setting]), ...args],
    cwd,
    clearEnv: true,
    env: { ...worktreeEnvironment(), ...env },
  };
  return exchangeBytes("git", options, input, `git ${args[0]}`);
}

/** The same, for a command that prints one line of text. */
export async function gitLine(...call: Parameters<typeof git>): Promise<string> {
  return textOf(await git(...call)).replace(/\n$/, "");
}

/** The records that a command printed under `-z`. */
export const recordsIn = (output: ByteString): ByteString[] => output.split("\0").filter(Boolean);

/** Records for a command to read under `-z`. */
export const asRecords = (records: readonly ByteString[]): ByteString =>
  records.map((record) => `${record}\0`).join("");

/** The name in a record such as `ls-files --stage` prints. */
export const nameIn = (record: ByteString): ByteString => record.slice(record.indexOf("\t") + 1);

/** `ls-files --others` lists a repository inside the tree as one name, with a slash. */
export const isInnerRepository = (name: ByteString): boolean => name.endsWith("/");
