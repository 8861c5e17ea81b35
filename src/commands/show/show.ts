// `show`. Each function gives the text to print.

import { brief, counted, duration, percent, whole } from "../../base/terminal/format.ts";
import { legible, printable } from "../../base/terminal/printable.ts";
import { style } from "../../base/terminal/style.ts";
import { table } from "../../base/terminal/table.ts";
import type { Item } from "../../core/engine/contents.ts";
import { notBeingCompacted } from "../../core/monitor/passthrough_reasons.ts";
import {
  type Contents,
  type ConversationDetail,
  EVICTED,
} from "../../core/monitor/private_answers.ts";
import { tallyOfRow } from "../../core/monitor/row_figures.ts";
import { readable } from "../../core/monitor/search.ts";
import { troubleIn } from "../../core/tally/figures.ts";
import { askFor, type Located, titleOf } from "../live/asking.ts";
import { serversShown } from "./servers.ts";
import { labelOf, lastCliffTitle, PART_NAMES, sidesOf, WHY_A_CLIFF, writtenBy } from "./words.ts";

const LABEL_CHARS = 100;

/** What the model has now. */
export async function shown({ origin, id }: Located, asJson: boolean): Promise<string> {
  const detail = await askFor<ConversationDetail>(origin, `/${id}`);
  if (asJson) return JSON.stringify(detail, null, 2);
  const { contents, not_compacted } = detail;
  if (!contents && not_compacted) {
    return `${titleOf(detail)}\n\nIt is ${printable(notBeingCompacted(not_compacted.reason))}.`;
  }
  if (!contents) return `${heading(detail)}\n\nCannot show more: ${EVICTED}.`;
  return [
    heading(detail),
    partsTable(contents),
    ...serversShown(contents, detail.tokens),
    ...summaryOf(contents),
    droppedList(contents, sidesOf(detail).dropped),
  ]
    .join("\n\n");
}

/** One dropped item, whole. A terminal gets it as it reads, and a pipe gets it as it was. */
export async function shownItem(
  { origin, id }: Located,
  n: number,
  asJson: boolean,
): Promise<string> {
  const item = await askFor<Item>(origin, `/${id}/dropped/${n}`);
  if (asJson) return JSON.stringify(item, null, 2);
  return Deno.stdout.isTerminal() ? legible(readable(item)) : item.text;
}

function heading(detail: ConversationDetail): string {
  const { model, tokens, tokens_uncut, limit, last_cliff, last_error, shadow } = detail;
  const { held, cut_pending, undo_pending } = detail;
  const ago = (t: number) => duration(Math.max(0, Date.now() / 1000 - t));
  const size = `${whole(tokens)} tokens of a limit of ${whole(limit)}`;
  const trouble = troubleIn(tallyOfRow(detail));
  return [
    style.bold(titleOf(detail)),
    ...shadow ? ["Shadow mode: requests go as they came. This is what cliff would have done."] : [],
    `${printable(model)} ${shadow ? "would have" : "has"} ${size}; the agent sent ${
      whole(tokens_uncut)
    }.`,
    last_cliff
      ? `${lastCliffTitle(detail)}: ${ago(last_cliff.t)} ago, because ${
        WHY_A_CLIFF[last_cliff.reason]
      }.`
      : "No cliff yet.",
    ...trouble.length > 0 ? [`Trouble: ${trouble.join(", ")}.`] : [],
    ...last_error ? [`Its last request failed: ${printable(last_error.message, 200)}.`] : [],
    ...held ? ["Held: no cliff until `cliff hold --release`."] : [],
    ...cut_pending ? ["Its next request will be a cliff."] : [],
    ...undo_pending ? [`Its next request will take back ${counted(undo_pending, "cliff")}.`] : [],
  ].join("\n");
}

function partsTable({ parts }: Contents): string {
  const total = Object.values(parts).reduce((a, b) => a + b);
  const rows = (Object.keys(PART_NAMES) as (keyof typeof PART_NAMES)[])
    .map((part) => [PART_NAMES[part], whole(parts[part]), percent(parts[part], total)]);
  return table(["", "tokens", "share"], rows);
}

/** Indented, so that no line of the conversation can pass for one of cliff's. */
function summaryOf(contents: Contents): string[] {
  return writtenBy(contents)
    .map(({ title, text }) => `${style.bold(title)}\n${legible(text).replace(/^/gm, "  ")}`);
}

function droppedList({ dropped }: Contents, name: string): string {
  if (dropped.length === 0) return "Nothing has been dropped.";
  const lines = dropped.map((item) => {
    const { n, kind, chars, preview, snippet = preview } = item;
    const what = printable(labelOf(item) || snippet, LABEL_CHARS);
    return `${String(n).padStart(5)}  ${kind.padEnd(10)} ${brief(chars).padStart(5)}  ${what}`;
  });
  const title = `${name}: ${counted(dropped.length, "item")}, each with its length in characters`;
  return [style.bold(title), ...lines, "`cliff show --dropped N` prints one whole."].join("\n");
}
