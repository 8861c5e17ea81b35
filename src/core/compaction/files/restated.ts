import type { Texts } from "../allocation.ts";
import type { History } from "../history.ts";
import { CHARS_PER_TOKEN } from "../text.ts";
import { type Block, blocksOf, withGaps } from "./blocks.ts";
import { Files } from "./files.ts";

/** What stands for a read may be this much longer than it, since the file may have grown. */
const GROWTH = 1.25;
const SPARE_TOKENS = 400;

/**
 * What to send for the stub at `at`, which calls a file unchanged since an earlier read, if the
 * history shows that it has changed. A client means "since you last saw or edited it".
 */
export function restatedRead(
  history: History,
  { outputOf, defused }: Texts,
  read: { at: number; id: string },
  at: number,
): string | undefined {
  const placed = history.fileUsesAt(read.at).find(({ use }) => use.id === read.id);
  const files = new Files(history).at(at + 1);
  const [file] = placed ? files.shownBy(placed) : [];
  if (placed?.use.action.is !== "read" || !file || !files.isOutdated(placed)) return undefined;

  const firstLine = placed.use.action.seenIn(outputOf(placed))?.stretches[0]?.start ?? 1;
  const wasAskedFor = ({ run, index, lines }: Block) =>
    (run.start ?? Infinity) + index + lines.length > firstLine;
  let tokensLeft = placed.use.chars * GROWTH / CHARS_PER_TOKEN + SPARE_TOKENS;
  const blocks = blocksOf(file, file.view(outputOf), () => true).filter(wasAskedFor)
    .filter(({ tokens }) => (tokensLeft -= tokens) >= 0);

  const cause = (file.lostTo ?? file.notice)?.use.by;
  const doubts = file.doubts.map(({ use }) => use.by).join("; ");
  return [
    "[The earlier read of this file is no longer in this conversation.",
    cause ? ` The file has changed since: ${cause}.` : "",
    blocks.length > 0 ? " This is what is known of it now, without line numbers." : "",
    doubts ? ` It may have changed since: ${doubts}.` : "",
    " For anything else, read another range of lines, or print it with a shell command.]",
    blocks.length > 0 ? `\n${defused(withGaps(blocks))}` : "",
  ].join("");
}
