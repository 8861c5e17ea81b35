// Where a replay departs from its recording, and the warnings that say so.

import { counted } from "../../base/terminal/format.ts";
import type { Script } from "./script.ts";

/** A gap between the recorded input and the replayed one that is not worth a warning. */
const TOLERANCE = 0.01;
/** With more conversations than this in doubt, one warning stands for them all. */
const MOST_NAMED = 3;

/** A smaller fall in size may be a tool that was withdrawn, or a shorter system prompt. */
const LEAST_FALL = 0.1;

const CAUSES = {
  already_compacted: "a smaller recorded size although the history grew, as after a cliff, " +
    "so no further cliff was played",
  absurd_count: "an impossible token count, so an estimate was used",
  no_usage: 'no recorded usage, so an estimate was added to "without cliff"',
  unlike_text: "a recorded size far from that of the logged text, so the saving is uncertain",
  late_rewrite: "old results that were shortened later in the replay than in the log, " +
    "so some cache misses are left out",
};

/** How many of a conversation's requests are in doubt for one cause. */
export interface Doubt {
  cause: keyof typeof CAUSES;
  requests: number;
}

/** `input` is the tokens of its requests without cliff. A recording with no usage claims nothing. */
export function doubtsAbout(script: Script, input: number): Doubt[] {
  const steps = script.steps.filter(({ isCopy }) => !isCopy);
  const recorded = steps.reduce((sum, { usage }) => sum + (usage?.input ?? 0), 0);
  const isOff = script.isCalibrated && recorded > 0 && input > recorded * (1 + TOLERANCE);
  const unreported = steps.filter(({ usage, hasAbsurdCount }) => !usage?.input && !hasAbsurdCount);
  const cuts = recordedCuts(script);
  // A cut explains the other gaps between the sizes and the text.
  const unlike = cuts > 0 ? [] : steps.filter((it) => it.isUnlikeItsText);
  const doubts: Doubt[] = [
    { cause: "already_compacted", requests: cuts },
    { cause: "absurd_count", requests: steps.filter((it) => it.hasAbsurdCount).length },
    { cause: "no_usage", requests: isOff ? unreported.length : 0 },
    { cause: "unlike_text", requests: unlike.length },
    { cause: "late_rewrite", requests: steps.filter((it) => it.lacksARewrite).length },
  ];
  return doubts.filter(({ requests }) => requests > 0);
}

/** How many requests were cut on their way to the provider, which the agent's log does not show. */
export function recordedCuts({ steps, isCalibrated }: Script): number {
  if (!isCalibrated) return 0;
  let cuts = 0;
  let previous: { size: number; estimate: number; model: string } | undefined;
  // A provider may drop old reasoning, which is at most what the model has written.
  let written = 0;
  for (const { usage, estimate, model, outputTokens, lacksARewrite } of steps) {
    if (usage?.input) {
      if (previous?.model === model && estimate > previous.estimate && !lacksARewrite) {
        const fall = previous.size - usage.input;
        if (fall - written > previous.size * LEAST_FALL) cuts++;
      }
      previous = { size: usage.input, estimate, model };
    }
    written += outputTokens;
  }
  return cuts;
}

export function wasCompacted({ doubts }: { doubts: readonly Doubt[] }): boolean {
  return doubts.some(({ cause }) => cause === "already_compacted");
}

/** A warning for each conversation in doubt, or one for them all. */
export function warningsAbout(
  conversations: readonly { file: string; part: string; doubts: readonly Doubt[] }[],
): string[] {
  const doubted = conversations.filter(({ doubts }) => doubts.length > 0);
  if (doubted.length <= MOST_NAMED) {
    return doubted.map(({ file, part, doubts }) =>
      `${file}${part && ` #${part}`}: ${inWords(doubts)}`
    );
  }
  const which = `in ${doubted.length} of ${counted(conversations.length, "conversation")}`;
  const causes = inWords(doubted.flatMap(({ doubts }) => doubts));
  return [`${which}, ${causes}. See "doubts" in --json for which.`];
}

function inWords(doubts: readonly Doubt[]): string {
  return [...Map.groupBy(doubts, ({ cause }) => cause)].map(([cause, alike]) => {
    const total = alike.reduce((sum, { requests }) => sum + requests, 0);
    return `${counted(total, "request")} had ${CAUSES[cause]}`;
  }).join("; ");
}
