import { sawTooth } from "../../base/terminal/chart.ts";
import { whole, wrapped } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { screenSize, style } from "../../base/terminal/style.ts";
import { type Table, table } from "../../base/terminal/table.ts";
import type { Details } from "./details.ts";
import { nameOf, type Report } from "./report.ts";
import type { Verdict } from "./verdict.ts";

const SCREEN_LINES = 45;
const CHART_ROWS = 6;
const MOST_LISTED = 10;
/** A list's heading, the line that counts the rest, and the blank line before it. */
const LINES_AROUND_A_LIST = 3;
const LEAST_NAME_WIDTH = 12;
const FOR_MORE = "--details shows more figures. --html FILE shows what the model would have seen.";

/** The report for a terminal. Without tables of details it fits one screen. */
export function asText(report: Report, details: Details, listsAll: boolean): string {
  const { columns } = screenSize();
  const paragraph = (text: string) => wrapped(printable(text), columns);
  const opening = [...verdictText(report.verdict, paragraph), ...chartOf(report, columns)];
  const closing = listsAll ? [] : [style.dim(paragraph(FOR_MORE))];
  const linesLeft = SCREEN_LINES - [...opening, ...closing].join("\n\n").split("\n").length;
  const listed = listsAll ? Infinity : Math.min(MOST_LISTED, linesLeft - LINES_AROUND_A_LIST);
  const { tables, recommendation, notes } = details;
  return [
    ...opening,
    ...listed > 0 && report.conversations.length > 1
      ? [listText(report.list, listed, columns)]
      : [],
    ...tables.map(({ title, heading, rows }) => `${style.bold(title)}\n${table(heading, rows)}`),
    ...recommendation ? [style.bold(paragraph(recommendation))] : [],
    ...notes.map(paragraph),
    ...closing,
  ].join("\n\n");
}

function verdictText(
  { headline, bill, paragraphs, next }: Verdict,
  paragraph: (text: string) => string,
): string[] {
  const commands = next.commands.map((command) => `  ${style.cyan(printable(command))}`);
  return [
    style.bold(paragraph(headline)),
    table(bill.heading.with(0, bill.title), bill.rows),
    ...paragraphs.map(paragraph),
    [paragraph(next.advice), ...commands].join("\n"),
  ];
}

/** That of the dearest conversation with a cliff, if there is one. */
function chartOf({ conversations }: Report, columns: number): string[] {
  const it = conversations.find(({ after }) => after.cliffs > 0);
  if (!it) return [];
  const opening = "Tokens in each request of ";
  const title = opening + shortened(nameOf(it), columns - opening.length);
  return [
    `${style.bold(title)}\n${sawTooth(it.before.sizes, it.after.sizes, columns, CHART_ROWS)}`,
  ];
}

function listText({ title, heading, rows }: Table, count: number, columns: number): string {
  const listed = rows.slice(0, count);
  const unnamed = table(heading, listed.map((row) => row.with(0, "")));
  const nameWidth = columns - (unnamed.split("\n").at(-1) ?? "").length;
  const text = table(
    heading.with(0, title),
    listed.map(([name = "", ...figures]) => [shortened(name, nameWidth), ...figures]),
  );
  return rows.length > count ? `${text}\nand ${whole(rows.length - count)} more` : text;
}

/** Session files differ at their ends. */
function shortened(name: string, room: number): string {
  const width = Math.max(LEAST_NAME_WIDTH, room);
  const text = name.replace(/\.(?:jsonl?|traj|gz)\b/g, "");
  return text.length > width ? `…${text.slice(1 - width)}`.toWellFormed() : text;
}
