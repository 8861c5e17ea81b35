// The record of the work: what a summary holds on to, beside standing state, whatever else it drops.

import type { Cut } from "./cut.ts";
import type { History, Placed } from "./history.ts";
import type { InForce, ListItem } from "./in_force.ts";
import { type Instructions, keptInstructions, surroundings } from "./instructions.ts";
import { labelled } from "./lines.ts";
import type { RuleSettings } from "./settings.ts";
import { type CarriedState, newestFolded, sizeOf } from "./standing.ts";
import { CHARS_PER_TOKEN, clip, clipMiddle, textTokens } from "./text.ts";

/** All of a cut that decides what its summary says. */
export type Selection = Omit<Cut, "droppedLines" | "summaryTokens" | "workingTokens">;

/** What one summary holds on to. */
export interface WorkRecord {
  instructions: Instructions;
  /** Shown in the place of their excerpts: replies cut short, and markers. */
  passages: (Placed & { line: string })[];
  /** Reports and unknown notes, each with the excerpt that is sent for it. */
  notes: (Placed & { sent: Placed["excerpt"] })[];
  /** The lists, and the count of what has no marker. */
  closingLines: string[];
}

/** Shares of the room: the most for all of the record with the instructions, and for each part. */
const SHARES = {
  all: 1 / 2,
  markers: 1 / 8,
  lists: 1 / 16,
  unknown: 1 / 4,
  replies: 1 / 6,
  reports: 1 / 4,
};
/** What the rest of the record, and the replies, still get when instructions have taken their whole share. */
const LEAST_SHARE = 1 / 8;
const LEAST_REPLY_SHARE = 1 / 12;
/** Markers are all that says what is missing, so even with no room they get this much. */
const LEAST_MARKER_TOKENS = 100;
const LEAST_CUT_NOTE_CHARS = 200;
const ITEM_CHARS = 200;

/** Spends the room on each part in turn, so that together they cannot bring on the next cliff. */
export function recordOf(
  history: History,
  inForce: InForce,
  state: CarriedState,
  cut: Selection,
  settings: RuleSettings,
): WorkRecord {
  const instructions = keptInstructions(history, cut, settings);
  const record: WorkRecord = { instructions, passages: [], notes: [], closingLines: [] };
  if (settings.plain) return record;

  const all = new Purse(
    Math.max(cut.room * SHARES.all - instructions.tokens, cut.room * LEAST_SHARE),
  );
  const share = (part: keyof typeof SHARES) => new Purse(cut.room * SHARES[part], all);
  const [unknown, reports, replies] = [share("unknown"), share("reports"), share("replies")];
  const passedOver: Placed[] = [];
  const carry = (notes: readonly Placed[], purse: Purse, cutsFirstToFit = true) => {
    for (const [index, note] of notes.entries()) {
      const sent = cutsFirstToFit && index === 0
        ? cutToFit(history, note, purse.left)
        : note.excerpt;
      const { tokens } = sizeOf(history, { ...note, excerpt: sent });
      if (purse.pay(tokens)) record.notes.push({ ...note, sent });
      else if (note.at < cut.spanStart) passedOver.push(note);
    }
  };
  const folded = (notes: Map<string, Placed>) => newestFolded(notes.values(), cut);
  const verifiedReports = folded(inForce.reports.verified);

  const markers = new Purse(Math.max(LEAST_MARKER_TOKENS, cut.room * SHARES.markers));
  const markedState = marked(state.leftOut, markers);
  all.pay(Math.min(all.left, markers.spent));
  record.closingLines.push(
    ...listLine("still running", inForce.lists.running.values(), cut, share("lists")),
    ...listLine("files changed", inForce.lists.files.values(), cut, share("lists")),
  );
  carry(folded(inForce.unknown.verified), unknown);
  carry(verifiedReports.slice(0, 1), reports);
  const forReplies = Math.max(replies.left, cut.room * LEAST_REPLY_SHARE);
  const around = surroundings(history, instructions, cut, forReplies);
  replies.pay(Math.min(replies.left, around.tokens));
  carry(verifiedReports.slice(1), reports, false);
  // What a tool could have forged comes last, so that it pushes nothing out.
  carry(folded(inForce.reports.unverified), reports);
  carry(folded(inForce.unknown.unverified), unknown);

  const markedReports = marked(passedOver.filter(isReport), markers);
  record.passages = [
    ...around.shown.map(({ text, ...said }) => ({
      ...said,
      line: labelled(said.excerpt.label, text),
    })),
    ...markedState,
    ...markedReports,
  ];
  const unmarked = state.omitted + passedOver.length - markedState.length - markedReports.length;
  if (unmarked > 0) {
    record.closingLines.push(labelled(`${unmarked} older notes or reports omitted`));
  }
  return record;
}

/** Estimated tokens to spend, which may be part of a larger sum. */
class Purse {
  spent = 0;

  constructor(private readonly tokens: number, private readonly within?: Purse) {}

  get left(): number {
    return Math.max(0, Math.min(this.tokens - this.spent, this.within?.left ?? Infinity));
  }

  /** Spends `tokens`, if there are that many left. */
  pay(tokens: number): boolean {
    if (tokens > this.left) return false;
    this.spent += tokens;
    this.within?.pay(tokens);
    return true;
  }
}

const isReport = ({ excerpt }: Placed) => excerpt.fate?.is === "report";

/** The newest of its sort loses its middle rather than its place. */
function cutToFit(history: History, note: Placed, tokens: number): Placed["excerpt"] {
  const { excerpt } = note;
  const size = sizeOf(history, note);
  if (size.tokens <= tokens || excerpt.sealed) return excerpt;
  const chars = Math.floor(size.chars * tokens / size.tokens) - LEAST_CUT_NOTE_CHARS;
  return chars < LEAST_CUT_NOTE_CHARS
    ? excerpt
    : { ...excerpt, text: clipMiddle(excerpt.text, chars) };
}

/** A marker for each note, with its name and path, until the purse is empty. */
function marked(notes: readonly Placed[], purse: Purse): WorkRecord["passages"] {
  const markers = [];
  for (const note of notes) {
    const { fate, label, foundIn } = note.excerpt;
    const isNamed = fate?.is === "state" && !foundIn;
    const name = isNamed ? [fate.name, fate.path].filter(Boolean).join(", ") : label;
    const line = labelled(`omitted for lack of room: ${name}`);
    if (!purse.pay(textTokens(line))) break;
    markers.push({ ...note, line });
  }
  return markers;
}

/** The items that the tail does not start, as many of the most recent as fit. */
function listLine(
  label: string,
  items: Iterable<ListItem>,
  cut: Selection,
  purse: Purse,
): string[] {
  const folded = [...items].filter(({ addedAt }) => addedAt < cut.tailStart);
  const shown = [];
  for (const { text, status } of folded.toReversed()) {
    const item = clip(text, ITEM_CHARS).replace(/\s+/g, " ") + (status ? ` (${status})` : "");
    if (!purse.pay((item.length + "\\n".length) / CHARS_PER_TOKEN)) break;
    shown.unshift(item);
  }
  if (shown.length < folded.length) shown.unshift(`(${folded.length - shown.length} not listed)`);
  return folded.length === 0 ? [] : [labelled(label, `\n${shown.join("\n")}`)];
}
