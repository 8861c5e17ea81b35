import { chmodSync, cpSync, lstatSync, mkdirSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { causeOf, UserError } from "../system/errors.ts";
import { remove, statOf } from "../system/paths.ts";
import { sameBytes } from "../wire/bytes.ts";
import { git } from "./git.ts";

/** A path that the patch names, as it was before. */
interface Target {
  path: string;
  copy: string;
  was: Stats | undefined;
  /** The outermost part of the path that did not exist. */
  created: string | undefined;
}

const EXECUTABLE = 0o111;
const AS_IT_IS = { verbatimSymlinks: true, preserveTimestamps: true };

/**
 * Applies a patch to the working tree, whole or not at all, and leaves the index alone. git deletes
 * each file before it writes any and does not go back after an error, hence the copies in `backup`.
 */
export async function applyPatch(root: string, patch: string, backup: string): Promise<void> {
  const apply = (...flags: string[]) =>
    git(root, ["apply", "--whitespace=nowarn", ...flags, patch]);
  let targets: Target[] = [];
  try {
    await apply("--check");
    // A rename is listed under its new name, and so under its old one in reverse.
    const listed = await apply("--numstat", "-z") + await apply("--numstat", "-z", "--reverse");
    const names = new Set(
      listed.split("\0").filter(Boolean).map((line) => line.replace(/^.*?\t.*?\t/, "")),
    );
    targets = [...names].map((name) => saved(join(root, name), join(backup, name)));
    await apply();
  } catch (error) {
    putBack(targets, backup);
    throw new UserError(
      "the winner conflicts with your files as they are now, so nothing was touched. " +
        `Its patch is ${patch}\n${causeOf(error)}`,
    );
  }
  targets.forEach(keepPermissions);
  remove(backup);
}

function saved(path: string, copy: string): Target {
  const was = entryAt(path);
  if (was && !was.isDirectory()) cpSync(path, copy, AS_IT_IS);
  let created;
  for (let missing = path; !entryAt(missing); missing = dirname(missing)) created = missing;
  return { path, copy, was, created };
}

function putBack(targets: readonly Target[], backup: string): void {
  try {
    for (const target of targets.filter((it) => !isUntouched(it))) {
      const changed = target.created ?? target.path;
      if (entryAt(changed)) remove(changed);
    }
    for (const { path, copy, was } of targets.filter(({ path }) => !entryAt(path))) {
      if (was?.isDirectory()) mkdirSync(path, { recursive: true });
      else if (was) cpSync(copy, path, AS_IT_IS);
    }
  } catch (error) {
    throw new UserError(
      `applying failed half-way (${causeOf(error)}); your files as they were are in ${backup}`,
    );
  }
  remove(backup);
}

/** git knows only whether a file is executable, and would make a private one readable to all. */
function keepPermissions({ path, was }: Target): void {
  const now = entryAt(path);
  if (!was?.isFile() || !now?.isFile()) return;
  const whoCanRead = (was.mode & 0o444) >> 2;
  chmodSync(
    path,
    was.mode & 0o666 | (now.mode & EXECUTABLE ? was.mode & EXECUTABLE || whoCanRead : 0),
  );
}

/** By content: a file that git has just replaced can have the same inode and the same times. */
function isUntouched({ path, copy, was }: Target): boolean {
  if (!was || entryAt(path)?.mode !== was.mode) return false;
  if (was.isSymbolicLink()) return Deno.readLinkSync(path) === Deno.readLinkSync(copy);
  return was.isDirectory() || sameBytes(Deno.readFileSync(path), Deno.readFileSync(copy));
}

/** A link counts as itself. */
function entryAt(path: string): Stats | undefined {
  return statOf(path, lstatSync);
}
