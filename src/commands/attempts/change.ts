import type { ByteString } from "./byte_strings.ts";
import type { Entries } from "./disk.ts";

/** What an attempt did. A patch says only whether a file is executable, hence the entries. */
export interface Change {
  /** The patch's path. */
  patch: string;
  /** Every name that the patch touches. */
  names: ByteString[];
  start: Entries;
  end: Entries;
}

/** The files whose permissions the attempt changed. */
export function namesWithNewModes({ start, end }: Change): ByteString[] {
  return [...end].filter(([name, { kind, mode }]) => {
    const before = start.get(name);
    return kind === "file" && before?.kind === "file" && before.mode !== mode;
  }).map(([name]) => name);
}

/**
 * The permissions for a file that is `current` in the user's tree, or new there. Group and others
 * never gain reading or writing: many tools, git among them, reset a private file's mode unasked.
 */
export function modeFor(
  { start, end }: Change,
  name: ByteString,
  current: number | undefined,
): number | undefined {
  const wanted = end.get(name)?.mode;
  if (current === undefined) return wanted;
  if (wanted === undefined || wanted === start.get(name)?.mode) return current;
  const readersMayRun = (current & 0o044) >> 2;
  return wanted & (0o700 | current | readersMayRun);
}
