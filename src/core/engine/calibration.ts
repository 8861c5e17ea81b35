// From the provider's reports to real tokens: what it has counted is known, and only the rest is estimated.

import type { Calibration } from "../compaction/cut.ts";
import type { Entry } from "../compaction/entry.ts";
import type { History } from "../compaction/history.ts";
import type { Send } from "./conversation.ts";

/** Real tokens for each estimated one. A token is at least a byte, which leaves a little for framing. */
const LEAST_SCALE = 1 / 2;
const MOST_SCALE = 5;
/** The most that a tokenizer is likely to make of ordinary text. */
const MOST_ORDINARY_SCALE = 3;
/** A document behind a link, or an encrypted one, may fill a window. */
const MOST_UNCOUNTED_DOCUMENT_TOKENS = 1_000_000;
/** With more than this share of guesses in it, a request says little of how ordinary text is counted. */
const DENSE_SHARE = 1 / 10;

/** Reported over estimated tokens of text, unless the report is too far off to be about it. */
export function scaleFrom(reported: number, estimated: number): number | undefined {
  const scale = reported / estimated;
  return scale >= LEAST_SCALE && scale <= MOST_SCALE ? scale : undefined;
}

/** What a report of `reported` tokens shows of a send, unless it is absurd. */
export function calibrationFrom(
  reported: number | undefined,
  send: Send,
  { model, history }: { model: string; history: History },
): Calibration | undefined {
  if (!reported) return undefined;
  const estimate = send.asItCame ? history.totalTokens : send.estimate;
  const sent = entriesIn(send, history);
  const guessed = sent.reduce((sum, { guessedTokens }) => sum + guessedTokens, 0);
  const isUncounted = sent.some(hasUncountedDocument);
  const least = Math.max(estimate - guessed, estimate / 10) * LEAST_SCALE;
  const most = estimate * MOST_SCALE + (isUncounted ? MOST_UNCOUNTED_DOCUMENT_TOKENS : 0);
  if (reported < least || reported > most) return undefined;
  return {
    model,
    scale: reported / estimate,
    report: { tokens: reported, depth: history.length },
    isDense: isUncounted || guessed > estimate * DENSE_SHARE,
  };
}

/** The scale at which a request is the last report, plus an estimate of the messages since. */
export function scaleNow({ scale, report, isDense }: Calibration, history: History): number {
  if (!report) return scale;
  let [real, estimated] = [report.tokens, report.tokens / scale];
  let isAllAlike = true;
  for (const entry of history.entries.slice(report.depth)) {
    const own = isDense || entry.guessedTokens > 0 ? scaleAcrossKinds(scale, entry) : scale;
    isAllAlike &&= own === scale;
    real += entry.tokens * own;
    estimated += entry.tokens;
  }
  return isAllAlike ? scale : real / estimated;
}

/** A discount on one kind of content is not trusted for another, nor a document's weight for text. */
function scaleAcrossKinds(scale: number, entry: Entry): number {
  return Math.max(1, hasUncountedDocument(entry) ? scale : Math.min(scale, MOST_ORDINARY_SCALE));
}

function entriesIn({ asItCame, decision: { cut } }: Send, history: History): Entry[] {
  const { head, entries } = history;
  if (asItCame || !cut) return head.concat(entries);
  return head.concat(cut.pinned.flatMap((at) => entries[at] ?? []), entries.slice(cut.tailStart));
}

function hasUncountedDocument({ media }: Entry): boolean {
  return media.some(({ documentTokens, pages }) => documentTokens !== undefined && !pages);
}
