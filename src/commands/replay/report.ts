// A replay's figures as tables and sentences, which the terminal and the page both show.

import { basename } from "node:path";
import { dollars, percent, whole } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import type { Table } from "../../base/terminal/table.ts";
import type { Replayed } from "./replay.ts";
import { costShare, isPriced, wholeBill } from "./totals.ts";
import { type Verdict, verdictOn } from "./verdict.ts";

export interface Report {
  verdict: Verdict;
  /** The dearest first, and then those with no price by their tokens. */
  conversations: Replayed[];
  /** A row for each of those. */
  list: Table;
}

/** A conversation's name. */
export const nameOf = ({ file, part }: Replayed): string =>
  printable(basename(file) + (part && ` #${part}`));

/** `flags` are the settings that the user gave, as words for a shell. */
export function reportOf(replayed: readonly Replayed[], flags: readonly string[]): Report {
  const conversations = replayed.toSorted((a, b) =>
    wholeBill(b.before) - wholeBill(a.before) || b.before.input - a.before.input
  );
  const list = {
    title: "Conversations",
    heading: ["", "steps", "cliffs", "without cliff", "with cliff", "change"],
    rows: conversations.map((it) => [
      nameOf(it),
      whole(it.steps),
      whole(it.after.cliffs),
      ...[it.before, it.after].map((run) => isPriced(run) ? dollars(wholeBill(run)) : "no price"),
      changeIn(it),
    ]),
  };
  return { verdict: verdictOn(replayed, flags), conversations, list };
}

function changeIn({ before, after }: Replayed): string {
  if (after.cliffs === 0) return "none";
  const change = costShare(before, after) - 1;
  const size = Math.abs(change);
  return (change > 0 ? "+" : "-") +
    (size < 0.01 ? `${(100 * size).toFixed(1)}%` : percent(size, 1));
}
