// Candidates among what is known of files: their text, their outline, their paths, and what changed them.

import type { Allocation, Filled, Piece, Sources } from "../allocation.ts";
import {
  type Block,
  blocksOf,
  interestIn,
  TELLING_CHARS,
  withGaps,
  worthOf,
} from "../files/blocks.ts";
import type { KnownFile } from "../files/file.ts";
import { mayBeSame, resolved } from "../files/paths.ts";
import type { Line } from "../files/view.ts";
import { countBelow, type PlacedUse } from "../history.ts";
import { CHARS_PER_TOKEN, clip, textTokens } from "../text.ts";
import { scriptTokens } from "../weight.ts";
import { type Item, oneLine } from "./lists.ts";

export interface BlockPiece extends Piece {
  block: Block;
}

/** The text of only so many files is looked at. */
const MOST_VIEWS = 40;
const GAP_TOKENS = 8;
const DECLARATION =
  /^\s{0,4}(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|abstract|async)\s+){0,4}(?:function\*?|func|fn|def|class|interface|type|struct|enum|trait|impl|module)\s|^(?:export\s+|pub\s+)?(?:const|var|let|static)\s+\w/;
const DECLARATION_CHARS = 160;

/** Blocks of the files' views, the likeliest to be needed for their size first. */
export function* fileBlocks(sources: Sources, kept: Allocation): Iterable<BlockPiece> {
  const labelled = new Set<KnownFile>();
  for (const block of rankedBlocks(sources)) {
    const label = labelled.has(block.file) ? "" : labelOf([block]) + withGaps([]);
    const script = scriptTokens(block.lines.map(({ text }) => text).join("\n"), sources.settings);
    const tokens = block.tokens + script + GAP_TOKENS + label.length / CHARS_PER_TOKEN;
    yield { key: block, tokens, block };
    if (kept.get(block)) labelled.add(block.file);
  }
}

/** One view of each file, the most recently used last. */
export function fileViews({ kept }: Filled<BlockPiece>, { labelled }: Sources): string[] {
  return byFile(kept).map(([, pieces]) => {
    const blocks = pieces.map(({ block }) => block);
    return labelled(labelOf(blocks), `\n${withGaps(blocks)}`);
  });
}

/** The declarations in each block that has no room, unless its text is in doubt. */
export function* declarations(sources: Sources, kept: Allocation): Iterable<BlockPiece & Item> {
  const labelled = new Set<KnownFile>();
  for (const block of rankedBlocks(sources)) {
    if (kept.get(block) || isPrintout(block) || doubtsAbout([block]).length > 0) continue;
    const text = block.lines.map((line) => line.text).filter((line) => DECLARATION.test(line))
      .filter((line) => line.length <= DECLARATION_CHARS).join("\n");
    if (text === "" || /\.mdx?$/i.test(block.file.path)) continue;
    const label = labelled.has(block.file) ? 0 : textTokens(`[outline of ${block.file.path}] `);
    yield { key: block.lines, tokens: textTokens(text) + label, block, text };
    if (kept.get(block.lines)) labelled.add(block.file);
  }
}

export function outlines({ kept }: Filled<BlockPiece & Item>, { labelled }: Sources): string[] {
  const placeOf = ({ block: { view, run, index } }: BlockPiece) => [view.runs.indexOf(run), index];
  return byFile(kept).map(([file, pieces]) => {
    const texts = pieces.map((piece) => ({ text: piece.text, place: placeOf(piece) }))
      .sort(({ place: [a = 0, b = 0] }, { place: [c = 0, d = 0] }) => a - c || b - d);
    return labelled(`outline of ${file.path}`, `\n${texts.map(({ text }) => text).join("\n")}`);
  });
}

/** The files that have a view or an outline. */
export function filesShown(kept: Allocation): Set<KnownFile> {
  return new Set([...kept.pieces].filter(isBlock).map(({ block }) => block.file));
}

/** The files whose text has been dropped because something changed them. */
export function lostFiles({ files }: Sources): (Item & { by: string })[] {
  return files.newestFirst.flatMap((file) => {
    if (!file.lostTo) return [];
    const { action, by: call } = file.lostTo.use;
    // A command that rewrites a tree or a folder does not say which of its files it touched.
    const isNamed = action.is !== "changed" ||
      action.paths.some((it) => mayBeSame(resolved(it), file.path));
    const [text, by] = [oneLine(file.path), `${isNamed ? "" : "probably "}changed by: ${call}`];
    return [{ key: file, text, by, tokens: textTokens(text) }];
  });
}

export function causes({ kept }: Filled<Item & { by: string }>, { labelled }: Sources): string[] {
  return [...Map.groupBy(kept.toReversed(), ({ by }) => by)].map(([by, items]) =>
    labelled(by, `\n${items.map(({ text }) => text).join("\n")}`)
  );
}

/** The files that the client has said were changed by someone else, and that were not read since. */
export function noticedFiles({ files, cut }: Sources): string[] {
  return files.newestFirst.flatMap(({ path, notice }) => {
    if (!notice || notice.at >= cut.tailStart) return [];
    const doubt = unverified(notice);
    return [oneLine(path) + (doubt ? ` (${doubt})` : "")];
  });
}

/** The reads and edits that the summary's views hold all the remaining lines of. */
export function usesHeld(kept: Allocation): PlacedUse[] {
  const blocks = [...kept.pieces].filter(isBlock).filter(({ key, block }) => key === block)
    .map(({ block }) => block);
  const shown = new Set(blocks.flatMap(({ lines }) => lines));
  const lines = [...new Set(blocks.map(({ view }) => view))].flatMap(({ runs }) => runs)
    .flatMap((run) => run.lines);
  return [...Map.groupBy(lines, ({ from }) => from)]
    .filter(([, itsLines]) => itsLines.every((line) => shown.has(line))).map(([use]) => use);
}

const isBlock = (piece: Piece): piece is BlockPiece => "block" in piece;
const isPrintout = ({ lines }: Block) => lines[0]?.from.use.action.is === "printed";

/** Two sections go through the same blocks. */
const ranked = new WeakMap<Sources, Block[]>();

/** The kept turns show some lines themselves, so those are left out. */
function rankedBlocks(sources: Sources): Block[] {
  return ranked.getOrInsertComputed(sources, ({ history, files, outputOf, cut }) => {
    const now = countBelow(history.replyStarts, cut.end);
    const removals = files.removals(outputOf);
    const isWanted = (line: Line) => line.from.at < cut.tailStart;
    // A diff can be the only sign that someone else has changed a file.
    const isRemoved = ({ text, from }: Line) =>
      text.trim().length >= TELLING_CHARS &&
      removals.some(({ placed, lines }) => placed.order > from.order && lines.has(text));
    const withText = [...files.newestFirst, ...files.printouts].filter(({ hasText }) => hasText);
    const blocks = bestFirst(withText, (file) => interestIn(file, now)).slice(0, MOST_VIEWS)
      .filter((file) => !file.view(outputOf).runs.some(({ lines }) => lines.some(isRemoved)))
      .flatMap((file) => blocksOf(file, file.view(outputOf), isWanted))
      .filter((block) => !isSettledConflict(block));
    return bestFirst(blocks, (block) => worthOf(block, history, now));
  });
}

/** A conflict in a file that may have changed since has nearly always been resolved. */
function isSettledConflict(block: Block): boolean {
  return block.lines.some(({ text }) => /^(?:<{7}|>{7}) /.test(text)) &&
    doubtsAbout([block]).length > 0;
}

function bestFirst<T>(items: readonly T[], scoreOf: (item: T) => number): T[] {
  return items.map((item) => ({ item, score: scoreOf(item) }))
    .sort((a, b) => b.score - a.score).map(({ item }) => item);
}

function byFile<P extends BlockPiece>(pieces: readonly P[]): [KnownFile, P[]][] {
  return [...Map.groupBy(pieces, ({ block }) => block.file)].sort(([a], [b]) => a.step - b.step);
}

/** The label for some blocks of one file. */
function labelOf(blocks: readonly Block[]): string {
  const [first] = blocks;
  const path = clip(first?.file.path ?? "", 240);
  if (first && isPrintout(first)) return `output of ${path}`;
  const doubts = doubtsAbout(blocks).map((doubt) => unverified(doubt) || doubt.use.by).reverse();
  if (doubts.length === 0) return `file ${path}`;
  return `file ${path}, which may have changed since: ${doubts.join("; ")}`;
}

/** The calls that may have changed these lines since they were seen. */
function doubtsAbout(blocks: readonly Block[]): PlacedUse[] {
  const precedes = ({ order }: PlacedUse) =>
    blocks.some(({ lines }) => lines.some(({ from }) => from.order <= order));
  return blocks[0]?.file.doubts.filter(precedes) ?? [];
}

function unverified({ use: { action } }: PlacedUse): string {
  const foundIn = action.is === "noticed" && action.foundIn;
  return foundIn ? `unverified, in the output of ${foundIn}` : "";
}
