import { lstatSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { matchOwner } from "./ownership.ts";

/** If this is root, gives what it made below another user's folder to that user. */
export function handOver(folder: string): void {
  if (Deno.uid() !== 0 || !statSync(folder, { throwIfNoEntry: false })?.uid) return;
  for (const name of readdirSync(folder)) {
    const path = join(folder, name);
    const found = lstatSync(path, { throwIfNoEntry: false });
    // A second link may be to a file of root's somewhere else.
    if (found?.uid === 0 && (found.isDirectory() || found.nlink === 1)) matchOwner(path);
    if (found?.isDirectory()) handOver(path);
  }
}
