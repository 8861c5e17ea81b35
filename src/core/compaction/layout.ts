// What a summary holds: one table of sections for cliff's own, and one for the paper's.

import type { Section, Selection, Sources, SpanLine } from "./allocation.ts";
import { type Labeller, labeller, lookalikesOf } from "./lines.ts";
import { attachmentMarkers, newestAttachments } from "./sections/attachments.ts";
import { answered, firstWords, pastes, replies, userMessages } from "./sections/dialogue.ts";
import { itemsIn, list } from "./sections/lists.ts";
import { markers, notesIn, standingState, TASK_LIST, unmarked } from "./sections/notes.ts";
import * as paper from "./sections/paper.ts";
import { otherPaths } from "./sections/paths.ts";
import { SPAN_LABELS, spanLines } from "./sections/span.ts";
import * as files from "./sections/working_set.ts";
import type { RuleSettings } from "./settings.ts";
import { CHARS_PER_TOKEN } from "./text.ts";

/** The sections that are filled from each purse, in order. */
interface Sections {
  /** These count towards the base, so they can raise the limit. */
  standing: readonly Section[];
  record: readonly Section[];
  working: readonly Section[];
}

export interface Layout extends Sections {
  opening: string;
  labelled: Labeller;
  spanLines(sources: Sources): SpanLine;
  /** Each gap is marked where it is. Otherwise one marker at the top counts the dropped lines. */
  marksGaps: boolean;
  countedTwice?(sources: Sources): number;
  /** The share of the room that a cliff aims to fill. */
  targetShare: number;
  /** The share of a summary's least size that its span keeps, however large the record. */
  spanShare: number;
}

/** How every summary starts. */
export const SUMMARY_OPENING = "[These are excerpts of earlier turns of this conversation.";
const STILL_HOLDS = "Instructions in them still hold until a later one changes them, " +
  "but work that is done need not be repeated.";
const FETCH_AGAIN = "Output that is omitted here can be fetched again.]";
export const WORKING_HEADING =
  "[The files being worked on, as last read and with your edits applied. " +
  "They stand for the older look-ups and edits, which are left out above.]";

/** More than this of the agent's replies costs more than it is likely to be worth. */
export const MOST_REPLY_TOKENS = 8000;
/** Of base64. Every provider takes a request with this much. */
const MOST_ATTACHED_CHARS = 10_000_000;
const NOTE_LABELS = ["client", "plan", "report", "unverified", TASK_LIST];

const ofRoom = (share: number) => ({ room }: Selection) => room * share;
const ofWorkingSet = (share: number) => ({ workingRoom }: Selection) => workingRoom * share;
const humanRoom = ({ humanChars }: Selection) => humanChars / CHARS_PER_TOKEN;
/** Markers are all that says what is missing, so they get some room even where there is none. */
const markerRoom = ({ room }: Selection) => Math.max(100, room / 8);

export const STANDING_STATE: Section = {
  labels: NOTE_LABELS,
  candidates: standingState,
  cap: ({ standingRoom }) => standingRoom,
  maxChars: ({ standingMaxChars }) => standingMaxChars,
};

export const REPLIES: Section = {
  labels: ["assistant"],
  candidates: replies,
  cap: ({ recordRoom }) => Math.min(MOST_REPLY_TOKENS, recordRoom / 2),
  least: ofRoom(1 / 12),
  mostMisses: 3,
};

// deno-fmt-ignore
const SECTIONS: Sections = {
  standing: [
    STANDING_STATE,
    { labels: ["attached above"], candidates: newestAttachments, cap: ({ standingRoom }) => standingRoom, maxChars: () => MOST_ATTACHED_CHARS },
  ],
  record: [
    { labels: ["user"], candidates: userMessages, cap: humanRoom, least: humanRoom, maxChars: (it) => it.carryMaxChars, mostMisses: 10 },
    { labels: [], candidates: attachmentMarkers, cap: ofRoom(1 / 16), least: ofRoom(1 / 16), mostMisses: 1 },
    { ...list("changed on disk since it was read", files.noticedFiles), cap: markerRoom, least: markerRoom },
    { ...list("still running", itemsIn("running")), cap: ofRoom(1 / 16), least: ofRoom(1 / 16) },
    { ...list("files changed", itemsIn("files")), cap: ofRoom(1 / 16), least: ofRoom(1 / 32) },
    { labels: NOTE_LABELS, candidates: notesIn((it) => it.unknown.verified), cap: ofRoom(1 / 4), least: ofRoom(1 / 16) },
    { labels: NOTE_LABELS, candidates: notesIn((it) => it.reports.verified, 1), cap: ofRoom(1 / 4), least: ofRoom(1 / 8) },
    REPLIES,
    { labels: ["user"], candidates: pastes, cap: humanRoom },
    { labels: ["assistant", "call"], candidates: answered, cap: ofRoom(1 / 6), least: ofRoom(1 / 8), mostMisses: 10 },
    { labels: ["assistant"], candidates: firstWords, cap: ofRoom(1 / 24), mostMisses: 1 },
    { labels: NOTE_LABELS, candidates: notesIn((it) => it.reports.verified), cap: ofRoom(1 / 6) },
    // What a tool could have forged comes last, so that it pushes nothing out.
    { labels: NOTE_LABELS, candidates: notesIn((it) => it.reports.unverified), cap: ofRoom(1 / 8) },
    { labels: NOTE_LABELS, candidates: notesIn((it) => it.unknown.unverified), cap: ofRoom(1 / 8) },
    { labels: ["omitted"], candidates: markers, cap: markerRoom, least: markerRoom, closing: unmarked },
  ],
  working: [
    { labels: ["changed by", "probably changed by"], candidates: files.lostFiles, cap: ofWorkingSet(1 / 8), closing: files.causes },
    { labels: ["file", "output of"], candidates: files.fileBlocks, cap: ofWorkingSet(7 / 10), closing: files.fileViews },
    { labels: ["outline of"], candidates: files.declarations, cap: ofWorkingSet(1 / 7), closing: files.outlines },
    { ...list("other files seen earlier", otherPaths), cap: ofWorkingSet(1 / 6) },
  ],
};

/** Roles that a model would believe, and how the summary's own headings start. */
const OTHER_LABELS = ["human", "system", "developer", "these are excerpts", "the files being"];

const CLIFF: Layout = {
  ...SECTIONS,
  opening: [SUMMARY_OPENING, STILL_HOLDS, FETCH_AGAIN].join(" "),
  labelled: labeller(lookalikesOf([
    ...Object.values(SECTIONS).flat().flatMap(({ labels }: Section) => labels),
    ...SPAN_LABELS,
    ...OTHER_LABELS,
  ])),
  spanLines,
  marksGaps: true,
  targetShare: 3 / 5,
  spanShare: 1 / 2,
};

/** The paper's Algorithm 1: the summarised turns, and nothing else. */
const PAPER: Layout = {
  standing: [],
  record: [{ labels: ["user"], candidates: paper.userMessages, cap: humanRoom, least: humanRoom }],
  working: [],
  opening: [SUMMARY_OPENING, FETCH_AGAIN].join(" "),
  labelled: labeller(paper.LOOKALIKES, /\]/g),
  spanLines: paper.spanLines,
  marksGaps: false,
  countedTwice: paper.countedTwice,
  targetShare: 3 / 4,
  spanShare: 0,
};

export function layoutFor({ plain }: RuleSettings): Layout {
  return plain ? PAPER : CLIFF;
}
