// Providers limit images, pages and bytes as well as tokens. The oldest attachments give way to those.

import type { Decision, MediaMark } from "../compaction/cut.ts";
import type { Attachment } from "../compaction/message.ts";
import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import type { Measure } from "../store/model_facts.ts";
import type { ModelRequest, Send } from "./conversation.ts";

/** An attachment, its message's position, and how many that message has before it. */
export interface Medium extends MediaMark {
  attachment: Attachment;
}

const isImage = ({ label }: Attachment) => label.startsWith("image");
const pagesOf = (it: Attachment) => isImage(it) ? 0 : it.pages ?? 1;

/** What one attachment counts for. */
const WEIGHTS: Record<Measure, (attachment: Attachment) => number> = {
  images: (it) => Number(isImage(it)),
  documents: (it) => Number(!isImage(it)),
  pages: pagesOf,
  "images and pages": (it) => Number(isImage(it)) + pagesOf(it),
  bytes: (it) => it.encodedChars,
};

export function weightOf(media: readonly Medium[], measure: Measure): number {
  return media.reduce((sum, { attachment }) => sum + WEIGHTS[measure](attachment), 0);
}

/** The positions of the messages that a decision keeps. */
function keptPositions({ history }: ModelRequest, { cut }: Decision): number[] {
  const positions = history.head.map((_, index) => index - history.head.length);
  positions.push(...cut?.pinned ?? []);
  for (let at = cut?.tailStart ?? 0; at < history.length; at++) positions.push(at);
  return positions;
}

/** The attachments of those messages, oldest first. */
function keptMedia(request: ModelRequest, decision: Decision): Medium[] {
  const bare = new Set(decision.remedies.trims.flatMap((it) => it.dropsAttachments ? it.at : []));
  return keptPositions(request, decision).flatMap((at) => {
    const { author, media = [] } = request.history.entryAt(at) ?? {};
    if (author === "model" || bare.has(at)) return [];
    return media.map((attachment, index) => ({ at, index, attachment }));
  });
}

export function isBefore(one: MediaMark, other: MediaMark): boolean {
  return one.at < other.at || (one.at === other.at && one.index < other.index);
}

/** The attachments that a decision sends markers for. */
export function droppedMedia(request: ModelRequest, decision: Decision): Medium[] {
  const { mediaFrom } = decision.remedies;
  return mediaFrom ? keptMedia(request, decision).filter((it) => isBefore(it, mediaFrom)) : [];
}

/** The attachments that go out, oldest first, with those that the summary carries. */
export function sentMedia(request: ModelRequest, { decision, summary }: Send): Medium[] {
  const carried = summary?.attachments.map(({ at, attachment }) => ({ at, index: 0, attachment }));
  const kept = keptMedia(request, decision).slice(droppedMedia(request, decision).length);
  return [...carried ?? [], ...kept].sort((a, b) => a.at - b.at);
}

/** About how long a send's body is, without writing it. */
export function bytesOf(request: ModelRequest, { decision, summary }: Send): number {
  const messages = keptPositions(request, decision)
    .reduce((sum, at) => sum + request.bytesAt(at).length, 0);
  const carried = summary?.attachments.reduce((sum, it) => sum + it.attachment.encodedChars, 0);
  return request.history.fixedTokens * CHARS_PER_TOKEN + messages + (summary?.text.length ?? 0) +
    (carried ?? 0) - weightOf(droppedMedia(request, decision), "bytes");
}

/**
 * Where to keep attachments from, so that they weigh half of `most`. The next ones then have room,
 * and the prefix stays still. Those of the newest message may take all of it.
 */
export function markWithin(media: readonly Medium[], measure: Measure, most: number): MediaMark {
  const newestAt = media.findLast((it) => weightOf([it], measure) > 0)?.at;
  let weight = 0;
  for (const medium of media.toReversed()) {
    const own = weightOf([medium], measure);
    weight += own;
    const isOver = own > 0 && weight > (medium.at === newestAt ? most : most / 2);
    if (isOver) return { at: medium.at, index: medium.index + 1 };
  }
  return media[0] ?? { at: -Infinity, index: 0 };
}
