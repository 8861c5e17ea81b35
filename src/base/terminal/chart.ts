import { brief } from "./format.ts";
import { style } from "./style.ts";

const BARS = " ▁▂▃▄▅▆▇█";
const AXIS_WIDTH = 8;

/** The bar for `height` character cells, of which one is drawn. */
export function bar(height: number): string {
  return BARS.charAt(Math.round(Math.min(1, Math.max(0, height)) * 8));
}

/** At most `width` values: the peak of each stretch, so that no cliff's top is lost. */
export function peaks(values: readonly number[], width: number): number[] {
  const columns = Math.min(width, values.length);
  return Array.from({ length: columns }, (_, column) => {
    const edge = (at: number) => Math.floor(at * values.length / columns);
    return values.slice(edge(column), edge(column + 1)).reduce((a, b) => Math.max(a, b), 0);
  });
}

/** Tokens in each request: solid with cliff, shaded without. */
export function sawTooth(
  without: readonly number[],
  sent: readonly number[],
  width: number,
  rows = 12,
): string {
  const ghosts = peaks(without, Math.max(10, width - AXIS_WIDTH));
  const solids = peaks(sent, ghosts.length);
  const perRow = Math.max(1, ...ghosts, ...solids) / rows;
  const lines = Array.from({ length: rows }, (_, fromTop) => {
    const row = rows - 1 - fromTop;
    const cells = solids.map((solid, column) => {
      const cell = bar(solid / perRow - row);
      if (cell !== " ") return style.cyan(cell);
      return (ghosts[column] ?? 0) / perRow - row >= 0.5 ? style.dim("░") : " ";
    });
    const label = fromTop % 3 === 0 ? `${brief((row + 1) * perRow)} ┤` : "│";
    return (label.padStart(AXIS_WIDTH) + cells.join("")).trimEnd();
  });
  const key = `${style.dim("░")} without cliff   ${style.cyan("█")} with cliff`;
  return [
    ...lines,
    "0 └".padStart(AXIS_WIDTH) + "─".repeat(solids.length),
    `${" ".repeat(AXIS_WIDTH)}${key}   requests 1 to ${sent.length}`,
  ].join("\n");
}
