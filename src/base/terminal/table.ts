import stringWidth from "string-width";
import { style } from "./style.ts";

/** Rows under a heading, aligned. The columns in `textColumns` go left and the others right. */
export function table(
  heading: readonly string[],
  rows: readonly (readonly string[])[],
  textColumns: readonly number[] = [0],
): string {
  const all = [heading, ...rows];
  const widths = heading.map((_, column) =>
    all.reduce((width, row) => Math.max(width, stringWidth(row[column] ?? "")), 0)
  );
  return all.map((row, index) => {
    const line = row.map((cell, column) => {
      const padding = " ".repeat((widths[column] ?? 0) - stringWidth(cell));
      return textColumns.includes(column) ? cell + padding : padding + cell;
    }).join("  ").trimEnd();
    return index === 0 ? style.bold(line) : line;
  }).join("\n");
}

/** One table of a report, which the terminal and the page both show. */
export interface Table {
  title: string;
  heading: string[];
  rows: string[][];
  /** For each row, the share from 0 to 1 that a bar beside it should show. */
  bars?: number[];
}
