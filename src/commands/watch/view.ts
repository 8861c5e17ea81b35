import stringWidth from "string-width";
import { bar } from "../../base/terminal/chart.ts";
import { brief, duration } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import { style } from "../../base/terminal/style.ts";
import { notBeingCompacted } from "../../core/monitor/passthrough_reasons.ts";
import { modeOf } from "../../core/monitor/row_figures.ts";
import { figuresOf, troubleIn, UNKNOWN } from "../../core/tally/figures.ts";
import { added, MODES } from "../../core/tally/tally.ts";
import type { Board, Conversation } from "./board.ts";

interface Column {
  title: string;
  width: number;
  /** The narrowest terminal that shows it. */
  from: number;
  cell(row: Conversation, board: Board): string;
}

const secondsIdle = ({ last }: Conversation) => Math.max(0, Date.now() / 1000 - last.t);
const figuresIn = ({ tally, last }: Conversation) => figuresOf(tally, modeOf(last));
const IDLE_SECONDS = 600;
const NARROWEST_CHART = 4;

const LEFT: Column[] = [
  {
    title: "id",
    width: 8,
    from: 0,
    cell: (row) => row.last.sid.slice(0, 6) + (row.troubled ? " !" : ""),
  },
  {
    title: "conversation",
    width: 21,
    from: 56,
    cell: ({ last }, { names }) => names.get(last.sid) ?? printable(last.model),
  },
  { title: "model", width: 17, from: 112, cell: ({ last }) => printable(last.model) },
];
const RIGHT: Column[] = [
  {
    title: "size",
    width: 11,
    from: 0,
    cell: ({ last }) => `${brief(last.est_out)}/${brief(last.limit)}`,
  },
  { title: "cliffs", width: 6, from: 36, cell: (row) => figuresIn(row).cliffs.value },
  { title: "not sent", width: 8, from: 68, cell: (row) => figuresIn(row).notSent.value },
  { title: "cached", width: 6, from: 76, cell: (row) => figuresIn(row).cached.value },
  { title: "idle", width: 7, from: 100, cell: (row) => duration(secondsIdle(row)) },
];

/** The whole screen: at most `rows` lines of at most `columns` cells. */
export function view(board: Board, columns: number, rows: number): string[] {
  const all = [...board.conversations.values()];
  // The most recently active are shown, in an order that does not jump with every request.
  const shown = all.slice(0, Math.max(1, Math.floor((rows - 6) * 2 / 3)))
    .sort((a, b) => a.last.sid.localeCompare(b.last.sid));
  const top = [
    heading(board, columns),
    ...totalLines(board, columns),
    "",
    ...conversationLines(shown, board, columns),
  ];
  if (all.length > shown.length) {
    top.push(style.dim(fit(`and ${all.length - shown.length} more`, columns)));
  }
  top.push(...warningLines(shown, columns));
  const tones = { plain: String, quiet: style.dim, cliff: style.cyan, trouble: style.red };
  const notes = board.notes.slice(Math.max(0, board.notes.length - (rows - top.length - 1)))
    .map(({ text, tone }) => tones[tone](fit(text, columns)));
  return [...top, style.dim("─".repeat(columns)), ...notes].slice(0, rows);
}

function heading({ connected }: Board, columns: number): string {
  if (connected.size === 0) {
    return style.red(fit("cliff  no proxy answers; waiting for one", columns));
  }
  const where = connected.size === 1
    ? [...connected.keys()].join().slice(7)
    : `${connected.size} proxies`;
  return style.bold(fit(`cliff  ${where}  (q quits)`, columns));
}

/** Real figures and those of shadow mode are never added together. */
function totalLines({ totals }: Board, columns: number): string[] {
  return MODES.flatMap((mode) => {
    const own = [...totals.values()].filter((it) => it.mode === mode);
    if (own.length === 0) return [];
    const tally = added(...own.map((it) => it.tally));
    const { requests, cliffs, notSent, saving } = figuresOf(tally, mode);
    const known = [requests, cliffs, notSent, saving].filter(({ value }) => value !== UNKNOWN);
    const text = [...known.map(({ phrase }) => phrase), ...troubleIn(tally)].join(", ");
    return wrapped(mode === "shadow" ? `In shadow mode: ${text}` : text, columns)
      .map((line) => fit(line, columns));
  });
}

function conversationLines(rows: Conversation[], board: Board, columns: number): string[] {
  if (rows.length === 0) return [style.dim(fit("No conversation yet.", columns))];
  const [left = [], right = []] = [LEFT, RIGHT].map((side) =>
    side.filter(({ from }) => columns >= from)
  );
  const taken = [...left, ...right].reduce((sum, { width }) => sum + width + 1, 0);
  const chartWidth = columns - taken;
  const line = (text: (column: Column) => string, chart: string) => {
    const before = left.map((column) => fit(text(column), column.width)).join(" ");
    const after = right.map((column) => text(column).padStart(column.width).slice(0, column.width))
      .join(" ");
    return chartWidth < NARROWEST_CHART
      ? fit(`${before} ${after}`, columns)
      : `${before} ${chart} ${after}`;
  };
  const lines = rows.map((row) => {
    // Never blank, so that a small request is told from none.
    const bars = row.fills.slice(-chartWidth).map((fill) => bar(Math.max(fill, 1 / 8))).join("");
    const text = line(({ cell }) => cell(row, board), style.cyan(bars.padEnd(chartWidth)));
    return row.troubled
      ? style.red(text)
      : secondsIdle(row) > IDLE_SECONDS
      ? style.dim(text)
      : text;
  });
  return [style.dim(line(({ title }) => title, fit("against limit", chartWidth))), ...lines];
}

/** These stay on the screen, unlike the events. Conversations with one reason share a warning. */
function warningLines(rows: Conversation[], columns: number): string[] {
  return [...Map.groupBy(rows, (row) => row.notCompacted)].flatMap(([reason, group]) => {
    if (!reason) return [];
    const ids = group.map(({ last }) => last.sid.slice(0, 6)).join(", ");
    const text = printable(
      `${ids} ${group.length === 1 ? "is" : "are"} ${notBeingCompacted(reason)}`,
    );
    return wrapped(text, columns).map((line) => style.red(fit(line, columns)));
  });
}

function wrapped(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) {
      lines[lines.length - 1] += ` ${word}`;
    } else lines.push(word);
  }
  return lines;
}

/** The text cut or padded to exactly `width` cells. */
function fit(text: string, width: number): string {
  if (width < 1) return "";
  const characters = [...text].slice(0, width + 1);
  if (stringWidth(text) > width) {
    while (stringWidth(characters.join("")) >= width) characters.pop();
    text = `${characters.join("")}…`;
  }
  return text + " ".repeat(width - stringWidth(text));
}
