import { causeOf } from "../../base/system/errors.ts";
import { whole } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { table } from "../../base/terminal/table.ts";
import { KNOWN_FORMATS, parseRecording } from "../transcripts/mod.ts";
import { readUnpacked } from "../transcripts/unpack.ts";
import { addedIn, type Candidate, deletedIn, filesIn, type Hunk } from "./candidate.ts";
import { candidateFrom } from "./from_transcript.ts";
import { parsePatch } from "./patch.ts";
import { rank, type Selector } from "./rank.ts";

interface Offered {
  file: string;
  /** Which of the runs in its file. */
  part?: string;
  candidate: Candidate;
}

/** Ranks the attempts in some files and prints them. False if a file could not be read. */
export async function selectAmong(
  files: readonly string[],
  selector: Selector,
  json: boolean,
): Promise<boolean> {
  const offered: Offered[] = [];
  let allRead = true;
  for (const file of files) {
    try {
      offered.push(...await attemptsIn(file));
    } catch (error) {
      allRead = false;
      const cause = causeOf(error);
      console.error(printable(`cliff: ${cause.includes(file) ? cause : `${file}: ${cause}`}`));
    }
  }
  // An empty patch changed nothing, so it comes last whatever the selector thinks of it.
  const isEmpty = ({ candidate }: Offered) =>
    candidate.steps === undefined && !candidate.code?.length;
  const ranking = rank(offered.filter((it) => !isEmpty(it)), selector);
  const lowest = (ranking.ranked.at(-1)?.score ?? 0) - 1;
  const ranked = [
    ...ranking.ranked,
    ...offered.filter(isEmpty).map((item) => ({ item, score: lowest })),
  ];
  if (ranking.note) console.error(`cliff: ${ranking.note}`);

  if (json) {
    const entries = ranked.map(({ item: { file, part, candidate }, score }) => (
      { file, part, score, selector: ranking.selector, steps: candidate.steps ?? null }
    ));
    console.log(JSON.stringify(entries, null, 2));
  } else if (ranked.length > 0) {
    const rows = ranked.map(({ item: { file, part, candidate: { steps, code } }, score }) => [
      printable(part ? `${file} #${part}` : file),
      describeChange(code ?? []),
      steps === undefined ? "–" : whole(steps),
      formatScore(score),
    ]);
    console.log(table(["attempt", "change", "steps", "score"], rows, [0, 1]));
    if (ranking.ranked.length > 0) {
      console.log(`\nThe first wins by ${ranking.selector}: ${ranking.reason}.`);
    }
  }
  return allRead;
}

/** "2 files +10 -3" */
export function describeChange(code: readonly Hunk[]): string {
  const files = filesIn(code).size;
  return files === 0
    ? "none"
    : `${files} file${files > 1 ? "s" : ""} +${addedIn(code).length} -${deletedIn(code).length}`;
}

export const formatScore = (score: number): string => String(Number(score.toFixed(3)));

async function attemptsIn(file: string): Promise<Offered[]> {
  const bytes = await readUnpacked(file);
  const code = parsePatch(new TextDecoder().decode(bytes));
  if (code) return [{ file, candidate: { code } }];
  const { transcripts = [], isOneSession } = parseRecording(bytes) ?? {};
  if (transcripts.length === 0) {
    throw new Error(
      `${file} is neither a patch nor a transcript with a reply in it (${KNOWN_FORMATS})`,
    );
  }
  if (isOneSession || transcripts.length === 1) {
    return [{ file, candidate: candidateFrom(transcripts) }];
  }
  return transcripts.map((it, at) => ({
    file,
    part: it.part || `${at + 1}`,
    candidate: candidateFrom([it]),
  }));
}
