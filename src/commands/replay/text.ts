import { sawTooth } from "../../base/terminal/chart.ts";
import { wrapped } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { screenSize, style } from "../../base/terminal/style.ts";
import { table } from "../../base/terminal/table.ts";
import type { Replayed } from "./replay.ts";
import { nameOf, type Report, type Table } from "./report.ts";

const MOST_LISTED = 20;
/** What the list's other columns take. */
const FIGURES_WIDTH = 57;

/** The report for a terminal. */
export function asText(
  { headline, conversations: [largest], list, tables, ...rest }: Report,
): string {
  const { columns } = screenSize();
  const section = ({ title, heading, rows }: Table) =>
    `${style.bold(title)}\n${table(heading, rows)}`;
  const chart = (it: Replayed) =>
    `${style.bold(printable(nameOf(it)))}\n${sawTooth(it.before.sizes, it.after.sizes, columns)}`;
  const nameWidth = Math.max(12, columns - FIGURES_WIDTH);
  const rows = list.rows.slice(0, MOST_LISTED)
    .map(([name = "", ...figures]) => [shortened(name, nameWidth), ...figures]);
  const unlisted = list.rows.length - rows.length;
  return [
    style.bold(headline),
    section({ ...list, rows }) + (unlisted > 0 ? `\nand ${unlisted} smaller ones` : ""),
    ...largest ? [chart(largest)] : [],
    ...tables.map(section),
    style.bold(wrapped(rest.recommendation, columns)),
    rest.notes.map((note) => wrapped(printable(note), columns)).join("\n"),
  ].join("\n\n");
}

/** Session files differ at their ends. */
function shortened(name: string, width: number): string {
  const text = name.replace(/\.(?:jsonl?|traj|gz)\b/g, "");
  return printable(text.length > width ? `…${text.slice(1 - width)}` : text);
}
