// What a call, or a client's notice, says about files. The client files produce these, and
// `files.ts` plays them in order to learn what each file holds now.
//
// A path is spelled as the agent spelled it. A relative one starts from the agent's own folder, so a
// `cd` in the same command, or a `workdir` argument, is already part of it.

/** Lines that follow each other in a file, without their numbers and line ends. */
export interface Stretch {
  /** The number of the first, counting from 1, if that is known. */
  start?: number;
  lines: readonly string[];
}

/** What an output shows of one file. */
export interface Seen {
  stretches: readonly Stretch[];
  /** How many lines the file has, if the output shows where it ends. */
  lineCount?: number;
}

/** One replacement in a file's text. */
export interface Edit {
  old: string;
  new: string;
  /** Every occurrence is replaced. Otherwise the tool has checked that there is only one. */
  everywhere?: boolean;
  /**
   * It is a patch's hunk: both texts are whole lines, each with its line end. It applies at the
   * first match after the hunk before it, and after the line `below` if there is one. With no old
   * text it adds to the end of the file.
   */
  hunk?: { below?: string };
}

/** An output that shows lines of one file. */
export interface Read {
  is: "read";
  path: string;
  /** Stands for the part that was asked for; undefined for all of the file. */
  range?: string;
  /**
   * The file's lines in the result's own output; undefined if it turns out to hold none. Entries
   * keep no output, so this runs only at a cliff, and must not hold on to a call's long arguments.
   */
  seenIn(output: string): Seen | undefined;
}

/** An output with text of these files that cannot be laid out as their lines, such as a diff. */
export interface Printed {
  is: "printed";
  paths: readonly string[];
  /** What the command printed, without the client's words around it; undefined if it failed. */
  textIn(output: string): string | undefined;
}

/** The file now holds exactly this text or, with `appends`, ends in it. */
export interface Wrote {
  is: "wrote";
  path: string;
  text: string;
  appends?: boolean;
}

export interface Edited {
  is: "edited";
  path: string;
  edits: readonly Edit[];
}

/** A file or a folder has a new name. `to` may also be the folder that it was moved into. */
export interface Moved {
  is: "moved";
  path: string;
  to: string;
}

/** Files have changed, and their new text is not known. */
export interface Changed {
  is: "changed";
  /** Files, folders with all that is in them, or globs. `EVERY_FILE` is the whole tree. */
  paths: readonly string[];
  /** False for a formatter, and for a command that failed: it only may have changed them. */
  isCertain: boolean;
}

/** A call that is not known to be read-only has these words in it. Any may be a file's path. */
export interface Named {
  is: "named";
  paths: readonly string[];
}

/** The client says that someone else has changed the file, and may show some of its new lines. */
export interface Noticed {
  is: "noticed";
  path: string;
  seen?: Seen;
  /** The tool in whose output the notice stood, where that tool could have written it. */
  foundIn?: string;
}

/** Relative paths start from this folder from now on. It may itself be relative to the last one. */
export interface Entered {
  is: "entered";
  path: string;
}

export type FileAction =
  | Read
  | Printed
  | Wrote
  | Edited
  | Moved
  | Changed
  | Named
  | Noticed
  | Entered;

export const EVERY_FILE = ".";
