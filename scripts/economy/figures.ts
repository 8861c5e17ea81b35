import type { Run } from "../../src/commands/replay/play.ts";
import type { Played } from "../../src/commands/replay/player.ts";
import type { Totals } from "../../src/commands/replay/totals.ts";

/** One conversation under some settings. Dollars are the whole bill, with output and re-reads. */
export interface Measured {
  name: string;
  repository: string;
  isLong: boolean;
  steps: number;
  uncutDollars: number;
  floorDollars: number;
  dollars: number;
  /** The part of each bill that is for input. */
  uncutInputDollars: number;
  inputDollars: number;
  edits: number;
  blindEdits: number;
  extraSteps: number;
  /** Each cliff's reason. */
  cliffs: Played["reason"][];
  /** The conversation as it was recorded, with no re-reads, which is what the audit reads. */
  audited: Run;
}

/** Some conversations together. All but the counts are shares from 0 to 1. */
export interface Figures {
  conversations: number;
  steps: number;
  cliffs: number;
  /** The whole bill, and its input alone, with re-reads and against no cliff. */
  bill: number;
  input: number;
  /** The least that any rule could cost. */
  floor: number;
  blindEdits: number;
  extraSteps: number;
  /** Conversations whose input costs over 10% more than with no cliff. */
  dearer: number;
  /**
   * Requests that held all instructions, all standing state, the newest report, the last replies.
   * NaN where there was none to hold.
   */
  instructions: number;
  state: number;
  report: number;
  replies: number;
  staleViews: number;
  checkedViews: number;
}

const NOTICEABLY_DEARER = 1.1;

export function totalOf(conversations: readonly Measured[]): Figures {
  const sum = (figure: (it: Measured) => number) =>
    conversations.reduce((total, it) => total + figure(it), 0);
  const share = (part: number, whole: number) => whole > 0 ? part / whole : 0;
  const [steps, uncut] = [sum((it) => it.steps), sum((it) => it.uncutDollars)];
  const dearer = conversations.filter((it) =>
    it.inputDollars > it.uncutInputDollars * NOTICEABLY_DEARER
  );
  const held = (part: keyof Totals, whole: keyof Totals) =>
    sum((it) => it.audited[part]) / sum((it) => it.audited[whole]);
  return {
    conversations: conversations.length,
    steps,
    cliffs: sum((it) => it.cliffs.length),
    bill: share(sum((it) => it.dollars), uncut),
    input: share(sum((it) => it.inputDollars), sum((it) => it.uncutInputDollars)),
    floor: share(sum((it) => it.floorDollars), uncut),
    blindEdits: share(sum((it) => it.blindEdits), sum((it) => it.edits)),
    extraSteps: share(sum((it) => it.extraSteps), steps),
    dearer: share(dearer.length, conversations.length),
    instructions: held("withAll", "requests"),
    state: held("withState", "requests"),
    report: held("withReport", "afterReport"),
    replies: held("withReplies", "afterReply"),
    staleViews: sum((it) => it.audited.staleViews),
    checkedViews: sum((it) => it.audited.checkedViews),
  };
}
