// Reads, from a summary's text, what it shows of files as current and with no warning.

import { type Sighting, splitAt } from "./file_events.ts";

const LABEL = /^\[(?:file|outline of|output of|(?:probably )?changed by|other files)\b/;
const CURRENT = /^\[(file|outline of|output of) (.*)\] ?$/;
const WARNING = ", which may have changed since";
const GAP = /^\[… .*not shown.*…\]$/;
const FILE_NAME = /[\w./@+-]*\w\.[a-z]\w*/gi;

/** The views in a summary, in their order. */
export function filesShownIn(summary: string): Sighting[] {
  const sections: { label: string; lines: string[] }[] = [];
  for (const line of summary.split("\n")) {
    if (LABEL.test(line)) sections.push({ label: line, lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  return sections.flatMap(({ label, lines }): Sighting[] => {
    const [, kind, subject] = CURRENT.exec(label) ?? [];
    if (!subject || subject.includes(WARNING)) return [];
    const text = unquoted(lines);
    if (kind === "output of") return filesInOutput(subject, text);
    const stretches = splitAt(text, GAP);
    return [{
      is: "seen",
      // A label has ")" for each "]".
      path: subject.replace(/(\[[^/()]*)(\)+)/g, (_, name, ends) => name + "]".repeat(ends.length)),
      stretches: kind === "file" ? stretches : stretches.flat().map((line) => [line]),
      extent: "part",
    }];
  });
}

function unquoted(lines: string[]): string[] {
  const isQuoted = lines.every((line) => line === "" || line.startsWith("> "));
  // A file can itself be one long quotation, but then none of it looks like a label.
  const hasLabel = lines.some((line) => /^>\s+\[/.test(line));
  return isQuoted && hasLabel ? lines.map((line) => line.slice(2)) : lines;
}

/** The new side of a diff, or else the output as a view of each file that the command names. */
function filesInOutput(command: string, lines: readonly string[]): Sighting[] {
  if (lines.some((line) => line.startsWith("diff --git "))) {
    return lines.join("\n").split(/^diff --git /m).flatMap(newSideOf);
  }
  const stretches = splitAt(lines.map((line) => line.replace(/^ *\d+\t/, "")), GAP);
  return [...new Set(command.match(FILE_NAME))]
    .map((path) => ({ is: "seen", path, stretches, extent: "mixed" }));
}

function newSideOf(diff: string): Sighting[] {
  const path = /^\+\+\+ b\/(.*)/m.exec(diff)?.[1];
  if (!path) return [];
  const body = diff.slice(diff.indexOf("\n@@")).split("\n").filter((line) => !/^[-\\]/.test(line));
  const stretches = splitAt(body, /^[^ +]| truncated…/)
    .map((hunk) => hunk.map((line) => line.slice(1)));
  return [{ is: "seen", path, stretches, extent: "part" }];
}
