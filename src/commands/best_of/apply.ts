// The new files are made whole in a folder of their own, and then change places with the old ones.

import { join } from "node:path";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { makePrivateFolder } from "../../base/system/paths.ts";
import { printable } from "../../base/terminal/printable.ts";
import {
  bytesOf,
  type ByteString,
  foldersAbove,
  pathIn,
  textOf,
} from "../attempts/byte_strings.ts";
import { type Change, modeFor, namesWithNewModes } from "../attempts/change.ts";
import {
  type Entries,
  removeAll,
  removeEmptyFolder,
  setMode,
  setOwner,
  survey,
} from "../attempts/disk.ts";
import { makeRawStore, RawIndex } from "../attempts/raw_index.ts";
import type { Repository } from "../attempts/repository.ts";
import { Moves } from "./moves.ts";

/** An apply that is ready, and has touched nothing of the user's yet. */
interface Plan {
  store: string;
  /** The user's files that are to go, and their tree. */
  outgoing: ByteString[];
  outgoingTree: string;
  /** The files that wait in `new`. */
  incoming: ByteString[];
}

/** Applies a change to the working tree, whole or not at all, and leaves the index alone. */
export async function applyChange(repository: Repository, change: Change): Promise<void> {
  const { root } = repository;
  // It is in the tree because a rename works only within one file system.
  const scratch = join(root, `.cliff-apply-${crypto.randomUUID().slice(0, 8)}`);
  const moves = new Moves(root, join(scratch, "old"));
  let plan;
  try {
    plan = await prepare(repository, change, scratch);
    for (const name of plan.outgoing) await moves.takeOut(name);
    await checkUnchanged(plan, scratch);
    for (const name of plan.incoming) {
      const source = pathIn(join(scratch, "new"), name);
      await moves.putIn(source, name, (folder) => change.end.get(folder)?.mode);
    }
  } catch (error) {
    await moves.undo().catch((stuck) => {
      throw new UserError(
        `applying failed half-way (${causeOf(error)}), and so did going back (${
          causeOf(stuck)
        }). ` +
          `Your files that are not back are in ${join(scratch, "old")}, ` +
          `and the winner's patch is ${change.patch}`,
      );
    });
    await removeAll(scratch).catch(warnOfLeftovers);
    throw new UserError(
      "the winner cannot be applied to your files as they are now, so nothing was touched. " +
        `Its patch is ${change.patch}\n${causeOf(error)}`,
    );
  }
  await removeAll(scratch).catch(warnOfLeftovers);
  await removeEmptiedFolders(repository, plan.outgoing).catch(warnOfLeftovers);
}

/** A failure to tidy up must not hide whether the change was applied. */
function warnOfLeftovers(error: unknown): void {
  console.error(printable(`cliff: warning: could not tidy up: ${causeOf(error)}`));
}

/** Applies the patch to a record of the user's files, and writes the result to `new`. */
async function prepare(
  { root, objectFormat }: Repository,
  change: Change,
  scratch: string,
): Promise<Plan> {
  const [store, staging] = [join(scratch, "store"), join(scratch, "new")];
  await makeRawStore(store, objectFormat);
  makePrivateFolder(staging);
  const index = new RawIndex(store, root, join(store, "index"));
  const current = await index.update([...change.names, ...namesWithNewModes(change)]);
  const outgoing = await index.names();
  const outgoingTree = await index.writeTree();
  await index.git(["apply", "--cached", "--whitespace=nowarn", change.patch]);
  await new RawIndex(store, staging, index.file).git(["checkout-index", "--all"]);
  const incoming = await index.names();
  await setPermissions(staging, incoming, current, change);
  return { store, outgoing, outgoingTree, incoming };
}

async function setPermissions(
  staging: string,
  names: readonly ByteString[],
  current: Entries,
  change: Change,
): Promise<void> {
  for (const [name, staged] of await survey(staging, names)) {
    if (staged.kind !== "file") continue;
    const path = pathIn(staging, name);
    const old = current.get(name)?.kind === "file" ? current.get(name) : undefined;
    const mode = modeFor(change, name, old?.mode) ?? staged.mode;
    if (mode !== staged.mode) await setMode(path, mode);
    // Only root may give a file away. Anyone else ends up owning it, as after any editor's save.
    if (old && (old.uid !== staged.uid || old.gid !== staged.gid)) {
      await setOwner(path, old).catch(() => {});
    }
  }
}

/** The user may have saved a file since it was read. In `old`, no editor will look for it. */
async function checkUnchanged(
  { store, outgoing, outgoingTree }: Plan,
  scratch: string,
): Promise<void> {
  if (outgoing.length === 0) return;
  const index = new RawIndex(store, join(scratch, "old"), join(store, "index-of-old"));
  await index.update(outgoing);
  const changed = await index.differences(outgoingTree, await index.writeTree());
  if (changed.length > 0) throw new Error(`${changed.map(textOf).join(", ")} changed meanwhile`);
}

/** As git does, but for the folder that the user stands in. */
async function removeEmptiedFolders(
  { root, prefix }: Repository,
  outgoing: readonly ByteString[],
): Promise<void> {
  const folders = new Set(outgoing.flatMap(foldersAbove))
    .difference(new Set(foldersAbove(bytesOf(prefix))));
  const innermostFirst = [...await survey(root, folders)].toReversed();
  for (const [name, { kind }] of innermostFirst) {
    if (kind === "folder") await removeEmptyFolder(pathIn(root, name)).catch(() => {});
  }
}
