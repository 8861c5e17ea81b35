/** A table for the manual, as `deno fmt` would lay it out. */
export function markdownTable(headings, rows) {
  const widths = headings.map((_, at) =>
    Math.max(...[headings, ...rows].map((it) => it[at].length))
  );
  return [headings, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |\n`).join("");
}
