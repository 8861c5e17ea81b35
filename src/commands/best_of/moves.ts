import { type ByteString, foldersAbove, pathIn, textOf } from "../attempts/byte_strings.ts";
import { entryAt, holdsNoFile, makeFolder, move, removeEmptyFolder } from "../attempts/disk.ts";

/**
 * Changes to the tree at `root` that can all be taken back. Nothing is overwritten or deleted, only
 * renamed, so a file comes back with its owner, times and links, and a full disk cannot prevent it.
 */
export class Moves {
  #undoSteps: (() => Promise<void>)[] = [];

  /** What is taken out of the tree goes to the folder `aside`, under the same name. */
  constructor(private readonly root: string, private readonly aside: string) {}

  async takeOut(name: ByteString): Promise<void> {
    await makeFolder(pathIn(this.aside, foldersAbove(name).at(-1) ?? ""));
    await this.#move(pathIn(this.root, name), pathIn(this.aside, name));
  }

  /** Moves `source` to a name that is free, or that only empty folders occupy. */
  async putIn(
    source: ByteString,
    name: ByteString,
    modeOfFolder: (folder: ByteString) => number | undefined,
  ): Promise<void> {
    for (const folder of foldersAbove(name)) await this.#ensureFolder(folder, modeOfFolder(folder));
    const path = pathIn(this.root, name);
    if ((await entryAt(path))?.kind === "folder" && await holdsNoFile(path)) {
      await this.#move(path, pathIn(this.aside, `../emptied-${this.#undoSteps.length}`));
    }
    await this.#move(source, path);
  }

  /** Takes back all that it can, and then throws if that was not all. */
  async undo(): Promise<void> {
    const failures: unknown[] = [];
    for (const step of this.#undoSteps.toReversed()) {
      await step().catch((error) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }

  async #ensureFolder(name: ByteString, mode: number | undefined): Promise<void> {
    const path = pathIn(this.root, name);
    const entry = await entryAt(path);
    if (entry?.kind === "folder") return;
    if (entry) throw new Error(`${textOf(path)} is in the way`);
    await makeFolder(path, mode === undefined ? undefined : mode | 0o700);
    this.#undoSteps.push(() => removeEmptyFolder(path));
  }

  async #move(from: ByteString, to: ByteString): Promise<void> {
    await move(from, to);
    this.#undoSteps.push(() => move(to, from));
  }
}
