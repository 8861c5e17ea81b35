import { dollars, whole } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { table } from "../../base/terminal/table.ts";
import { moneyOf } from "../../core/tally/tally.ts";
import type { Attempt } from "../attempts/attempt.ts";
import { outcomeOf } from "../attempts/supervisor.ts";
import { addedIn, deletedIn, filesIn } from "../selector/candidate.ts";
import type { Ranking } from "../selector/rank.ts";
import { describeChange, formatScore } from "../selector/select.ts";

/** How a run ended. */
export interface Result {
  attempts: readonly Attempt[];
  ranking: Ranking<Attempt>;
  folder: string;
  applied: boolean;
}

const scoreOf = ({ ranked }: Ranking<Attempt>, attempt: Attempt) =>
  ranked.find(({ item }) => item === attempt)?.score;

/** Undefined unless some request had reported usage and a known price. */
function costOf({ proxy }: Attempt): number | undefined {
  return moneyOf(proxy.accounts.total, proxy.mode)?.spent;
}

function priceNotesOf(attempts: readonly Attempt[]): string[] {
  return [...new Set(attempts.flatMap(({ proxy }) => [...proxy.accounts.priceNotes]))];
}

export function resultAsText({ attempts, ranking, folder, applied }: Result): string {
  const rows = attempts.map((attempt) => {
    const [cost, score] = [costOf(attempt), scoreOf(ranking, attempt)];
    return [
      `${attempt.number}`,
      outcomeOf(attempt),
      describeChange(attempt.code),
      attempt.candidate.steps ? whole(attempt.candidate.steps) : "–",
      cost === undefined ? "–" : dollars(cost),
      score === undefined ? "–" : formatScore(score),
    ];
  });
  const winner = ranking.ranked[0]?.item;
  const verdict = winner
    ? [
      ...(ranking.note ? [`Note: ${ranking.note}.`] : []),
      `Attempt ${winner.number} wins by ${ranking.selector}: ${ranking.reason}.`,
      applied ? "It has been applied to your working tree." : `Its patch: ${winner.change?.patch}`,
    ]
    : ["No attempt is usable."];
  const lines = [...priceNotesOf(attempts), ...verdict, `Patches and logs: ${folder}`].map((line) =>
    printable(line)
  );
  return [
    table(["attempt", "outcome", "change", "steps", "cost", "score"], rows, [0, 1, 2]),
    "",
    ...lines,
  ].join("\n");
}

export function resultAsJson({ attempts, ranking, folder, applied }: Result): object {
  const { selector, note = null, reason, ranked: [best] } = ranking;
  return {
    winner: best?.item.number ?? null,
    reason: best ? reason : null,
    ...{ selector, note, applied, folder },
    price_notes: priceNotesOf(attempts),
    attempts: attempts.map((it) => ({
      attempt: it.number,
      outcome: it.state,
      detail: it.detail,
      score: scoreOf(ranking, it) ?? null,
      files: filesIn(it.code).size,
      added_lines: addedIn(it.code).length,
      deleted_lines: deletedIn(it.code).length,
      steps: it.candidate.steps ?? null,
      calls: it.candidate.calls ?? null,
      input_tokens: it.proxy.accounts.total.input,
      output_tokens: it.proxy.accounts.total.output,
      cost: costOf(it) ?? null,
      seconds: it.seconds,
      patch: it.change?.patch ?? null,
      kept: it.kept ?? null,
      log: it.log,
    })),
  };
}
