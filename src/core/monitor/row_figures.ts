// A conversation's figures, for the views that are given its row.

import { type Figures, figuresOf } from "../tally/figures.ts";
import { added, type Mode, type Tally } from "../tally/tally.ts";
import type { ConversationRow } from "./private_answers.ts";

export const modeOf = ({ shadow }: { shadow?: boolean }): Mode => shadow ? "shadow" : "live";

/** The row's tally, or as much of one as an earlier release's row gives. */
export function tallyOfRow(row: ConversationRow): Tally {
  if (row.tally) return added(row.tally);
  const { requests, cliffs, tokens_not_sent: notSent, saving, saving_share } = row;
  if (saving === null) return added({ requests, cliffs, notSent, unpriced: requests });
  const without = saving_share ? saving / saving_share : 0;
  const [cost, otherCost] = row.shadow ? [without, without - saving] : [without - saving, without];
  return added({ requests, cliffs, notSent, cost, otherCost });
}

/** Counts start again with the proxy, and those of cliffs say so if there were some before. */
export function figuresOfRow(row: ConversationRow): Figures {
  const figures = figuresOf(tallyOfRow(row), modeOf(row), row);
  if (!row.earlier_cliffs) return figures;
  const since = (text: string) => `${text} since the proxy started`;
  const { label, phrase } = figures.cliffs;
  return { ...figures, cliffs: { ...figures.cliffs, label: since(label), phrase: since(phrase) } };
}
