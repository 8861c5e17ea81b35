// Reads what a user's message says only by the order of its blocks: who attached an image and from
// where, which file a block is the text of, and which blocks belong to a housekeeping command.

import { isCredentialFile } from "../compaction/files/credentials.ts";
import type { Attachment, Part } from "../compaction/message.ts";
import type { Attaching, Conventions } from "./contract.ts";
import type { Rows } from "./rows.ts";

/** A message's parts in their places, with undefined for one that is left out. */
type Blocks = (Part | undefined)[];
type Owners = readonly Conventions[];

/** The parts of a user's message, as they are to be read one by one. */
export function arranged(parts: readonly Part[], { owners }: Rows): Blocks {
  const blocks: Blocks = [...parts];
  if (parts.some(({ kind }) => kind === "attachment")) nameAttachments(blocks, owners);
  if (parts.some(({ kind }) => kind === "human")) {
    leaveOutHousekeeping(blocks, owners);
    leaveOutCredentials(blocks, owners);
  }
  return blocks;
}

function patterns(owners: Owners, kind: Exclude<keyof Attaching, "fileElement">): RegExp[] {
  return owners.flatMap(({ attaching }) => attaching?.[kind] ?? []);
}

function matchIn(block: Part | undefined, candidates: readonly RegExp[]) {
  if (block?.kind !== "human") return undefined;
  for (const pattern of candidates) {
    const match = pattern.exec(block.text);
    if (match) return match;
  }
}

function leaveOutHousekeeping(blocks: Blocks, owners: Owners): void {
  for (const { command, before, after } of owners.flatMap((it) => it.housekeeping ?? [])) {
    for (const [at, block] of blocks.entries()) {
      if (!matchIn(block, [command])) continue;
      blocks[at] = undefined;
      if (matchIn(blocks[at - 1], [before])) blocks[at - 1] = undefined;
      for (let next = at + 1; matchIn(blocks[next], [after]); next++) blocks[next] = undefined;
    }
  }
}

function nameAttachments(blocks: Blocks, owners: Owners): void {
  const own = usersAttachments(blocks, owners);
  const captionsInList = patterns(owners, "captionInList");
  const listed = [...blocks.keys()].filter((at) => matchIn(blocks[at], captionsInList));
  const take = (at: number, candidates: readonly RegExp[]) => {
    const match = matchIn(blocks[at], candidates);
    if (match) blocks[at] = undefined;
    return match;
  };
  for (const [nth, { at, attachment }] of own.entries()) {
    const above = take(at - 1, patterns(owners, "captionAbove"));
    if (above) take(at + 1, patterns(owners, "captionBelow"));
    // An image from the clipboard has no caption, and then the others' cannot be told apart.
    const inList = listed.length === own.length && take(listed[nth] ?? -1, captionsInList);
    blocks[at] = { ...attachment, isUsers: true, path: (above || inList || [])[1] };
  }
}

/** Some clients put a tool's media beside its result, or in a message of their own after it. */
function usersAttachments(
  blocks: Blocks,
  owners: Owners,
): { at: number; attachment: Attachment }[] {
  const own = [];
  const lastWordsAt = blocks.findLastIndex((block) => block?.kind === "human");
  const toolMedia = patterns(owners, "toolMedia");
  let areTools = false;
  for (const [at, block] of blocks.entries()) {
    if (block?.kind === "result") areTools = at > lastWordsAt;
    else if (block?.kind === "human") areTools = matchIn(block, toolMedia) !== undefined;
    else if (block?.kind === "attachment" && block.tokens > 0 && !block.inResult && !areTools) {
      own.push({ at, attachment: block });
    }
  }
  return own;
}

/** Some clients give an attached file as if the user had typed it. */
function leaveOutCredentials(blocks: Blocks, owners: Owners): void {
  const headings = patterns(owners, "fileHeading");
  const elements = owners.flatMap(({ attaching }) => attaching?.fileElement ?? []);
  for (const [at, block] of blocks.entries()) {
    if (block?.kind !== "human") continue;
    const path = matchIn(blocks[at - 1], headings)?.[1];
    blocks[at] = path !== undefined && isCredentialFile(path)
      ? { kind: "human", text: LEFT_OUT }
      : { kind: "human", text: elements.reduce(withoutSecretElements, block.text) };
  }
}

const LEFT_OUT = "[credentials omitted]";

function withoutSecretElements(text: string, element: { opens: RegExp; closes: string }): string {
  let kept = "";
  let done = 0;
  for (const { 0: opening, 1: path = "", index } of text.matchAll(element.opens)) {
    if (index < done || !isCredentialFile(path)) continue;
    const start = index + opening.length;
    const end = text.indexOf(element.closes, start);
    if (end < 0) break;
    kept += text.slice(done, start) + LEFT_OUT;
    done = end;
  }
  return kept + text.slice(done);
}
