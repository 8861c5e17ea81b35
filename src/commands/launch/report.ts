// What `cliff run` leaves for a machine, in JSON, and for a job's page, in Markdown.

import { dirname } from "node:path";
import { causeOf, UsageError, UserError } from "../../base/system/errors.ts";
import { makePrivateFolder, remove, statOf, writeWhole } from "../../base/system/paths.ts";
import { whole } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import type { Cap } from "../../core/proxy/cap.ts";
import type { Proxy } from "../../core/proxy/proxy.ts";
import { caveatsOf, figuresOf, METHOD, SHADOW_HEADING, titleOf } from "../../core/tally/figures.ts";
import { tallyAsJson } from "../../core/tally/json.ts";
import type { Mode, Tally } from "../../core/tally/tally.ts";

/** The paths given to `--report` and `--summary`. */
export interface ReportPaths {
  report?: string;
  summary?: string;
}

/** A run that has ended. */
export interface Ended {
  proxy: Proxy;
  cap: Cap;
  exitCode: number;
}

/** Throws unless each file can be written, so that no run is paid for and then goes unrecorded. */
export function checkReportPaths({ report, summary }: ReportPaths): void {
  if (report && report === summary) throw new UsageError("--report and --summary name one file");
  // An earlier run's report is taken away, or it would pass for this one's if cliff were killed.
  if (report) {
    writing("--report", report, (path) => {
      replace(path, "");
      if (isOrdinary(path)) remove(path);
    });
  }
  if (summary) writing("--summary", summary, (path) => append(path, ""));
}

/** Writes each file that was asked for, even if the other fails. */
export function writeReports({ report, summary }: ReportPaths, run: Ended): void {
  try {
    if (summary) writing("--summary", summary, (path) => append(path, asMarkdown(run)));
  } catch (error) {
    run = { ...run, exitCode: run.exitCode || 1 };
    throw error;
  } finally {
    if (report) writing("--report", report, (path) => replace(path, asJson(run)));
  }
}

function asJson({ proxy: { accounts, monitor, mode }, cap, exitCode }: Ended): string {
  const models = [...accounts.byModel].map(([model, tally]) => ({
    model,
    ...fieldsOf(tally, mode),
    passthrough: accounts.passthroughByModel.get(model) ?? {},
  }));
  const { maxCost = null, maxRequests = null } = cap.limits;
  const report = {
    exit_code: exitCode,
    shadow: mode === "shadow",
    ...fieldsOf(accounts.total, mode),
    passthrough: monitor.passthrough,
    cap_reached: cap.hasRefused,
    cap: cap.isSet
      ? { max_cost: maxCost, max_requests: maxRequests, counted_cost: maxCost && cap.spent.cost }
      : null,
    notes: notesOf(accounts, cap),
    models,
  };
  return `${JSON.stringify(report, null, 2)}\n`;
}

/** In shadow mode the real cost is the one without cliff, and re-reads cannot be known. */
function fieldsOf(tally: Tally, mode: Mode) {
  const fields = tallyAsJson(tally, mode);
  if (mode === "live") return fields;
  return { ...fields, estimated_cost_without_cliff: fields.cost, rereads: null };
}

function asMarkdown({ proxy: { accounts, mode }, cap, exitCode }: Ended): string {
  const columnsOf = (tally: Tally) => {
    const { requests, cliffs, input, cached, output, spent, rereads, passedThrough, ...costs } =
      figuresOf(tally, mode);
    const other = mode === "live" ? costs.withoutCliff : costs.withCliff;
    return [requests, cliffs, input, cached, output, spent, other, rereads, passedThrough];
  };
  const row = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const rowOf = (name: string, tally: Tally) =>
    row([name, ...columnsOf(tally).map(({ value }) => value)]);
  const titles = columnsOf(accounts.total).map(titleOf);
  const table = [
    row(["Model", ...titles]),
    row([":--", ...titles.map(() => "--:")]),
    ...[...accounts.byModel].map(([model, tally]) => rowOf(asCode(model || "unknown"), tally)),
    ...accounts.byModel.size === 1 ? [] : [rowOf("Total", accounts.total)],
  ];
  const paragraphs = [
    `### cliff: exit code ${whole(exitCode)}${cap.hasRefused ? ", cap reached" : ""}`,
    mode === "shadow" && `${SHADOW_HEADING}.`,
    table.join("\n"),
    // A note can hold a model's name. An indented block is text, whatever is in it.
    notesOf(accounts, cap).map((note) => `    ${printable(note)}`).join("\n"),
    METHOD,
  ];
  return `\n${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

function notesOf({ total, priceNotes }: Proxy["accounts"], cap: Cap): string[] {
  const caveats = caveatsOf(total).map((caveat) => `the cost is given ${caveat}`);
  return [...new Set([...cap.notes, ...priceNotes, ...caveats])];
}

/** A code span for a table's cell, where no markup, link or mention is made of the text. */
function asCode(text: string): string {
  // These three could end the span or the cell.
  return `\`${printable(text, 100).replace(/[`|\\]/g, "\ufffd")}\``;
}

function writing(flag: string, path: string, write: (path: string) => void): void {
  try {
    write(path);
  } catch (error) {
    throw new UserError(`${flag}: cannot write ${path}: ${causeOf(error)}`);
  }
}

function append(path: string, text: string): void {
  makePrivateFolder(dirname(path));
  Deno.writeTextFileSync(path, text, { append: true });
}

/** In one step. A link, a device or a pipe, such as /dev/stdout, is written through instead. */
function replace(path: string, text: string): void {
  if (isOrdinary(path)) writeWhole(path, text, 0o666 & ~Deno.umask());
  else Deno.writeTextFileSync(path, text, { append: path.startsWith("/dev/") });
}

function isOrdinary(path: string): boolean {
  return statOf(path, Deno.lstatSync)?.isFile ?? true;
}
