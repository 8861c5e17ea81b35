// Under `sudo`, HOME may be another user's, who must still own everything in it afterwards.

import { dirname, join } from "node:path";
import { builtin } from "./builtin.ts";

/** If this is root, gives a file that it made to the owner of `model`: by default, its folder. */
export function matchOwner(path: string, model = dirname(path)): void {
  if (Deno.uid() !== 0) return;
  const [wanted, actual] = [Deno.statSync(model), Deno.lstatSync(path)];
  if (wanted.uid === actual.uid && wanted.gid === actual.gid) return;
  // A group that root's own folder happens to have is no reason to change anything.
  if (wanted.uid === 0 && wanted.isDirectory) return;
  try {
    // Deno's own `chown` would follow a link.
    builtin("node:fs").lchownSync(path, wanted.uid ?? -1, wanted.gid ?? -1);
  } catch { /* Some file systems, and some containers, have no owners to give. */ }
}

/** If this is root, gives what it made below another user's folder to that user. */
export function handOver(folder: string): void {
  if (Deno.uid() !== 0) return;
  const { lstatSync, readdirSync, statSync } = builtin("node:fs");
  if (!statSync(folder, { throwIfNoEntry: false })?.uid) return;
  for (const name of readdirSync(folder)) {
    const path = join(folder, name);
    const found = lstatSync(path, { throwIfNoEntry: false });
    // A second link may be to a file of root's somewhere else.
    if (found?.uid === 0 && (found.isDirectory() || found.nlink === 1)) matchOwner(path);
    if (found?.isDirectory()) handOver(path);
  }
}
