// The manual's table of agents, with a row for each run of the scenario.

import assert from "node:assert/strict";
import { markdownTable } from "../support/markdown.ts";

const MANUAL = new URL("../../docs/agents.md", import.meta.url);
const HEADINGS = ["Agent", "Version", "API", "Mode", "Checked"];
const TABLE = /^\| Agent +\| Version +\|.*\n(?:\|.*\n)+/m;

const cellsIn = (line) => line.split("|").slice(1, -1).map((cell) => cell.trim());
/** All but the last cell say which run a row is of. */
const runOf = (row) => row.slice(0, HEADINGS.length - 1).join(", ");

function rowsInManual() {
  const [table] = TABLE.exec(Deno.readTextFileSync(MANUAL));
  return table.trim().split("\n").slice(2).map(cellsIn);
}

/**
 * Compares one run's row with the manual's or, with `--update`, writes it. `runs` are all that there
 * are, in order, so that a row of no run is found too.
 */
export function assertInManual(row, runs) {
  const written = new Map(rowsInManual().map((it) => [runOf(it), it]));
  if (Deno.args.includes("--update")) {
    written.set(runOf(row), row);
    const table = markdownTable(
      HEADINGS,
      runs.map((run) => written.get(runOf(run))).filter(Boolean),
    );
    Deno.writeTextFileSync(MANUAL, Deno.readTextFileSync(MANUAL).replace(TABLE, () => table));
    return;
  }
  const cure = "docs/agents.md differs: run `deno task test:agents --update`";
  assert.deepEqual(written.get(runOf(row)), row, `${cure}\n${row.join(" | ")}`);
  const known = new Set(runs.map(runOf));
  const stale = [...written].filter(([run, [agent]]) => agent === row[0] && !known.has(run));
  assert.deepEqual(stale, [], cure);
}
