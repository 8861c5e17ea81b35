// Edits a shell profile so that it can be put back byte for byte.

import { Buffer } from "node:buffer";
import { basename, join } from "node:path";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { matchOwner } from "../../base/system/ownership.ts";
import { home, remove, statOf, writeWhole, xdg } from "../../base/system/paths.ts";

const BEGIN = "# >>> cliffcompaction >>>";
const END = "# <<< cliffcompaction <<<";
// What `disable` must also undo is noted in the block, so that it needs no record of its own.
const CREATED = "# cliff created this file.";
const ADDED_NEWLINE = "# cliff added the line break before this block.";

/** The profile of each shell that cliff knows. */
export function usualProfiles(): Record<string, string> {
  return {
    bash: home(".bashrc"),
    zsh: join(Deno.env.get("ZDOTDIR") || home(), ".zshrc"),
    fish: xdg("XDG_CONFIG_HOME", ".config", "fish/conf.d/cliffcompaction.fish"),
    sh: home(".profile"),
  };
}

/** The profile of the user's shell; undefined for one that reads neither POSIX nor fish syntax. */
export function defaultProfile(): string | undefined {
  const shell = basename(Deno.env.get("SHELL") ?? "");
  if (/^(?:t?csh|nu|pwsh|elvish|xonsh)$/.test(shell)) return undefined;
  return usualProfiles()[shell] ?? home(".profile");
}

/** A profile, split around cliff's block. It is read as Latin-1, which keeps every byte. */
export class Profile {
  #original: string | undefined;
  #before: string;
  #block = "";
  #after = "";

  /** Throws if the markers are broken, since then nobody can tell which lines are cliff's. */
  constructor(readonly path: string) {
    this.#original = this.#guarded(() =>
      statOf(path) ? Buffer.from(Deno.readFileSync(path)).toString("latin1") : undefined
    );
    const text = this.#before = this.#original ?? "";
    const lines = (
      marker: string,
    ) => [...text.matchAll(RegExp(`^[ \\t]*${marker}[ \\t\\r]*$\\n?`, "gm"))];
    const [[begin, ...moreBegins], [end, ...moreEnds]] = [lines(BEGIN), lines(END)];
    if (!begin && !end) return;
    if (!begin || !end || end.index < begin.index || moreBegins.length + moreEnds.length > 0) {
      throw new UserError(
        `${path} was not changed: its markers are broken. It should have one "${BEGIN}" line ` +
          `and, after it, one "${END}" line, or neither.`,
      );
    }
    const blockEnd = end.index + end[0].length;
    this.#before = text.slice(0, begin.index);
    this.#block = text.slice(begin.index, blockEnd);
    this.#after = text.slice(blockEnd);
  }

  get hasBlock(): boolean {
    return this.#block !== "";
  }

  /** The folder of the service that the block is for, if its path needed no escapes. */
  get serviceFolder(): string | undefined {
    const block = Buffer.from(this.#block, "latin1").toString();
    return /--service=(\/[^'"\\\n]*)\/pid\b/.exec(block)?.[1];
  }

  /** Puts `lines` between the markers, and says whether that changed the file. */
  setBlock(lines: readonly string[]): boolean {
    const needsNewline = /[^\n]$/.test(this.#before);
    const notes = [
      ...(this.#original === undefined || this.#block.includes(CREATED) ? [CREATED] : []),
      ...(needsNewline || this.#block.includes(ADDED_NEWLINE) ? [ADDED_NEWLINE] : []),
    ];
    // Always LF: a shell takes a carriage return as part of the word before it.
    const block = Buffer.from([BEGIN, ...notes, ...lines, END, ""].join("\n")).toString("latin1");
    return this.#save(this.#before + (needsNewline ? "\n" : "") + block + this.#after);
  }

  /** Takes the block out, and says whether there was one. */
  removeBlock(): boolean {
    if (this.#block === "") return false;
    const newline = this.#block.includes("\r\n") ? /\r\n$/ : /\n$/;
    const undoNewline = this.#block.includes(ADDED_NEWLINE) && this.#after === "";
    const text = (undoNewline ? this.#before.replace(newline, "") : this.#before) + this.#after;
    if (text !== "" || !this.#block.includes(CREATED)) return this.#save(text);
    this.#guarded(() => remove(Deno.realPathSync(this.path)));
    return true;
  }

  #save(text: string): boolean {
    if (text === this.#original) return false;
    this.#guarded(() => {
      const bytes = Buffer.from(text, "latin1");
      if (!statOf(this.path, Deno.lstatSync)) {
        return writeWhole(this.path, bytes, 0o644);
      }
      // This fails on a read-only file, which a rename would not, and fills in a dangling link.
      Deno.openSync(this.path, { append: true, create: true }).close();
      const real = Deno.realPathSync(this.path);
      if (this.#original === undefined) matchOwner(real);
      const { mode, nlink, uid, gid } = Deno.statSync(real);
      // A new file in its place would part it from its other links, and only root can give it away.
      const keepsOwner = Deno.uid() === 0 || (uid === Deno.uid() && gid === Deno.gid());
      if (nlink === 1 && keepsOwner) writeWhole(real, bytes, (mode ?? 0o644) & 0o7777);
      else Deno.writeFileSync(real, bytes);
    });
    return true;
  }

  #guarded<T>(operation: () => T): T {
    try {
      return operation();
    } catch (error) {
      throw new UserError(`cannot edit ${this.path}: ${causeOf(error)}`);
    }
  }
}
