// Reads what a summary says about files, from the format that the manual gives. It shares no code
// with the summary's writer.

/** Labels whose text is said to be current. */
const CURRENT = {
  file: /^\[file ((?:(?!, which may have changed since: ).)+)\] $/,
  outline: /^\[outline of (.+)\] $/,
  output: /^\[output of (.+?)\] (.*)$/,
};
const ANY_LABEL =
  /^\[(?:file |outline of |output of |(?:probably )?changed by: |other files seen earlier\]|changed on disk )/;
const GAP = /^\[… (?:lines? (\d+)(?:-(\d+))? )?.*…\]$/;

export const isGap = (line) => GAP.test(line);

/** The numbers of the first and last line that a gap stands for, where it gives them. */
export function gapRange(line) {
  const [, first, last = first] = GAP.exec(line) ?? [];
  return first && { first: Number(first), last: Number(last) };
}

/** Each `{ kind, subject, lines }` that a summary shows as current, with no warning. */
export function currentViews(summary = "") {
  const views = [];
  let open;
  for (const line of summary.split("\n")) {
    if (!ANY_LABEL.test(line)) {
      open?.lines.push(line);
      continue;
    }
    const kind = Object.keys(CURRENT).find((kind) => CURRENT[kind].test(line));
    const [, subject, firstLine] = CURRENT[kind]?.exec(line) ?? [];
    open = kind && { kind, subject, lines: firstLine ? [firstLine] : [] };
    if (open) views.push(open);
  }
  return views.map((view) => ({ ...view, lines: unquoted(withoutBlankEnd(view.lines)) }));
}

export function withoutBlankEnd(lines) {
  return lines.slice(0, lines.findLastIndex((line) => line !== "") + 1);
}

function unquoted(lines) {
  const isQuoted = lines.every((line) => line === "" || line.startsWith("> "));
  return isQuoted ? withoutBlankEnd(lines.map((line) => line.slice("> ".length))) : lines;
}
