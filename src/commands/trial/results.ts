// What each attempt of a trial came to, and how attempts make up pairs.

import type { Tally } from "../../core/tally/tally.ts";
import type { Attempt } from "../attempts/attempt.ts";
import { outcomeOf } from "../attempts/supervisor.ts";

export const SIDES = ["with_cliff", "without_cliff"] as const;
export type Side = (typeof SIDES)[number];

export const SIDE_NAMES = { with_cliff: "with cliff", without_cliff: "without cliff" };

/** One task in one round, which is tried once on each side. Both numbers count from 0. */
export interface Pairing {
  task: number;
  round: number;
}

/** Only the first two say anything of the task. After the others, the attempt is still to do. */
export type Verdict = "passed" | "failed" | "outage" | "not started" | "stopped";

export interface AttemptResult extends Pairing {
  number: number;
  side: Side;
  verdict: Verdict;
  /** Why it did not pass, such as "check failed (exit 1)". */
  detail: string;
  tally: Tally;
  peakInput: number;
  /** The agent's own time, without the setup and the check. */
  seconds: number;
  priceNotes: string[];
}

export type Pair = Record<Side, AttemptResult>;

/** Round by round, so that a trial which stops early has tried each task about as often. */
export function pairingsOf(taskCount: number, rounds: number): Pairing[] {
  return Array.from(
    { length: taskCount * rounds },
    (_, at) => ({ task: at % taskCount, round: Math.floor(at / taskCount) }),
  );
}

/** The side that goes first warms the provider's cache, so it changes with each round and task. */
export function sidesInOrder({ task, round }: Pairing): readonly Side[] {
  return (task + round) % 2 === 0 ? SIDES : SIDES.toReversed();
}

/** What an attempt that has ended came to. */
export function resultOf(
  attempt: Attempt,
  place: Pairing & { side: Side },
  hasCheck: boolean,
): AttemptResult {
  const { total, peakInput, priceNotes } = attempt.proxy.accounts;
  return {
    ...place,
    number: attempt.number,
    verdict: verdictOn(attempt, hasCheck),
    detail: attempt.state === "usable" ? "" : outcomeOf(attempt, Infinity),
    tally: total,
    peakInput,
    seconds: attempt.agentSeconds ?? 0,
    priceNotes: [...priceNotes],
  };
}

function verdictOn({ state, hasStarted, proxy }: Attempt, hasCheck: boolean): Verdict {
  if (state === "interrupted" || state === "capped") return "stopped";
  if (!hasStarted) return "not started";
  // Some agents exit 0 when they give up, so only a check outweighs an outage.
  if (proxy.accounts.isInOutage && !(hasCheck && state === "usable")) return "outage";
  return state === "usable" ? "passed" : "failed";
}

const isDecided = ({ verdict }: AttemptResult): boolean =>
  verdict === "passed" || verdict === "failed";

/** The attempt that counts for one side of a pairing, if there is one yet. */
export function decidedIn(
  results: readonly AttemptResult[],
  { task, round }: Pairing,
  side: Side,
): AttemptResult | undefined {
  return results.find((it) =>
    it.task === task && it.round === round && it.side === side && isDecided(it)
  );
}

/** The pairs of which both attempts have passed or failed. */
export function finishedPairs(results: readonly AttemptResult[], pairings: Pairing[]): Pair[] {
  return pairings.flatMap((pairing) => {
    const [with_cliff, without_cliff] = SIDES.map((side) => decidedIn(results, pairing, side));
    return with_cliff && without_cliff ? [{ with_cliff, without_cliff }] : [];
  });
}
