/** One run of adjacent changes in a file. */
export interface Hunk {
  file: string;
  added: string[];
  deleted: string[];
}

/** What is known of one attempt at a task. Whatever its source cannot tell is left undefined. */
export interface Candidate {
  steps?: number;
  calls?: number;
  /** It said that it was done, rather than being cut off. */
  finished?: boolean;
  code?: Hunk[];
}

/** The files that some hunks touch. */
export const filesIn = (code: readonly Hunk[]): Set<string> =>
  new Set(code.map(({ file }) => file));

/** The lines that they add. */
export const addedIn = (code: readonly Hunk[]): string[] => code.flatMap(({ added }) => added);

/** The lines that they delete. */
export const deletedIn = (code: readonly Hunk[]): string[] =>
  code.flatMap(({ deleted }) => deleted);

/** The distinct identifiers in the lines that they add. */
export const identifiersIn = (code: readonly Hunk[]): Set<string> =>
  new Set(addedIn(code).flatMap((line) => line.match(/[\p{L}_][\p{L}\d_]*/gu) ?? []));
