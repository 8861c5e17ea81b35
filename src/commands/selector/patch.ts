// Agents' patches may be cut short or miscounted. `diff` throws on those, and `parse-diff` takes
// quadratic time over a hostile header.

import type { Hunk } from "./candidate.ts";

const HUNK_HEADER = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;

/** The hunks of a unified diff, or undefined if the text is not one. A blank text changes nothing. */
export function parsePatch(text: string): Hunk[] | undefined {
  const hunks: Hunk[] = [];
  let file = "";
  let hunk: Hunk | undefined;
  /** A file that has had no hunk yet: it may be binary, or only renamed. */
  let bare: Hunk | undefined;
  let [oldLeft, newLeft] = [0, 0];
  for (const line of text.split(/\r?\n/)) {
    const header = HUNK_HEADER.exec(line);
    if (line.startsWith("diff --git ")) {
      [oldLeft, newLeft] = [0, 0];
      // Without the `s` flag, a stray CR would fail the match anew at every " b/".
      file = / "?b\/(.*?)"?$/s.exec(line)?.[1] ?? line;
      hunks.push(bare = { file, added: [], deleted: [] });
    } else if (header && file) {
      if (bare) hunks.pop();
      bare = undefined;
      hunks.push(hunk = { file, added: [], deleted: [] });
      [oldLeft, newLeft] = [Number(header[1] ?? 1), Number(header[2] ?? 1)];
    } else if (hunk && oldLeft + newLeft > 0) {
      // Inside a hunk, "--- x" is a deleted comment and not a header.
      if (line.startsWith("+")) hunk.added.push(line.slice(1));
      if (line.startsWith("-")) hunk.deleted.push(line.slice(1));
      if (!/^[+\\]/.test(line)) oldLeft--;
      if (!/^[-\\]/.test(line)) newLeft--;
    } else if (/^(?:---|\+\+\+) (?!\/dev\/null)/.test(line)) {
      file = line.slice(4).replace(/\t.*/, "").replace(/^"?[ab]\/|"$/g, "");
    }
  }
  return hunks.length > 0 || text.trim() === "" ? hunks : undefined;
}
