// What a request is first sent as: under its conversation's last decision, or a new one.

import type { Decision } from "../compaction/cut.ts";
import { asked, type Cliff, cliffs, lastCliffDue } from "../compaction/timing.ts";
import type { Send } from "./conversation.ts";
import { withinKnownLimits } from "./media_remedy.ts";
import { undoneIn } from "./orders.ts";
import type { Situation } from "./situation.ts";

/** It yields between cliffs. */
export function* firstSend(situation: Situation): Generator<void, Send> {
  const shared = sharedDecision(situation);
  const standing = shared ?? lastDecision(situation);
  const undone = undoneIn(standing, situation.orders.undone);
  const last = undone > 0 ? situation.undone(standing, undone) : standing;
  const isCutOwed = !shared && situation.wasCutAskedOfAFork;
  const timing = isCutOwed ? asked(situation.timing) : situation.timing;

  const redone = redoneCliff(situation, last);
  const made: Cliff[] = redone ? [redone] : [];
  const rule = situation.rule(last);
  let [from, seen] = redone ? [redone.cut, redone.cut.end] : [last.cut, situation.state.depth];
  const skippedTo = maySkipCliffs(situation) ? lastCliffDue(rule, from, seen) : undefined;
  if (skippedTo) {
    made.push(skippedTo);
    [from, seen] = [skippedTo.cut, skippedTo.cut.end];
    yield;
  }
  for (const cliff of cliffs(timing, rule, from, seen)) {
    made.push(cliff);
    yield;
  }
  const newest = made.pop();
  if (!newest) return withinKnownLimits(situation, situation.under(last, 0));
  const before = redone ? { ...last, cut: undefined } : last;
  const decision = situation.cliff(before, newest, made.map(({ cut }) => cut));
  return withinKnownLimits(situation, situation.under(decision, made.length + 1));
}

/** Timing by size promises that two proxies agree, so it must make every cliff that a live one did. */
function maySkipCliffs({ request: { settings }, isHeld }: Situation): boolean {
  return settings.timing === "auto" && !settings.preset && !isHeld;
}

/** Where another release, or `--recall`, wrote the summary otherwise, the same turns are folded again. */
function redoneCliff(situation: Situation, last: Decision): Cliff | undefined {
  const { cut, cliff, digest } = last;
  if (!cut || situation.summaryOf(last)?.digest === digest) return undefined;
  return { cut: situation.rule(last).again(cut), reason: cliff?.reason ?? "size" };
}

/** Where the client has shortened what a summary showed, the cut stands with the summary it now gives. */
function lastDecision(situation: Situation): Decision {
  const { state: { decision }, request: { dialect }, history } = situation;
  const digest = situation.summaryOf(decision)?.digest;
  const hasShrunk = dialect.resultsMayShrink && digest !== decision.digest;
  return hasShrunk ? { ...decision, digest, madeAt: history.length } : decision;
}

/**
 * The cliff that a fork has just made from the same state, if this request gives the same summary.
 * Nothing tells which of the two is the conversation, so they share it, and it is written once.
 */
function sharedDecision(situation: Situation): Decision | undefined {
  const { offer, state, history, isHeld, request } = situation;
  // Without calibration a history gets the same cuts whatever came before it.
  const mayShare = situation.wasCutAskedOfAFork || (!isHeld && request.settings.calibrate);
  if (!offer?.cut || !mayShare) return undefined;
  const { cut, digest, cliff, earlier } = offer;
  if (!history.turnStarts.includes(cut.tailStart)) return undefined;
  // What the fork added is the last thing in it, or else all that followed the request before.
  for (const end of new Set([cut.end, cut.end - 1, state.depth])) {
    if (end > history.length || end < cut.tailStart) continue;
    const shared = situation.changedTo(offer, { ...cut, end });
    const thinkingBefore = Math.min(offer.remedies.thinkingBefore, end);
    const remedies = { ...shared.remedies, thinkingBefore, trims: [] };
    if (shared.digest === digest) return { ...shared, cliff, earlier, remedies };
  }
}
