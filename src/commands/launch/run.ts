import { basename } from "node:path";
import { CONVENTIONS } from "../../agents/registry.ts";
import { reportFailure } from "../../base/system/failure.ts";
import { Foreground } from "../../base/system/foreground.ts";
import { appendingTo, createLog, surviveStrayErrors } from "../../base/system/log.ts";
import { statePath } from "../../base/system/paths.ts";
import { printable } from "../../base/terminal/printable.ts";
import { priceList } from "../../core/models/catalogue.ts";
import { Cap, CAP_EXIT_CODE } from "../../core/proxy/cap.ts";
import { Proxy } from "../../core/proxy/proxy.ts";
import type { Settings } from "../../core/settings/table.ts";
import { closingLine } from "./closing_line.ts";
import { emptyCapWarnings } from "./command.ts";
import { Omissions } from "./omissions.ts";
import { type ReportPaths, writeReports } from "./report.ts";
import { Session } from "./session.ts";

/** Under `--require-proxy`, for a command that succeeded with no model request. */
const UNPROXIED_EXIT_CODE = 4;

export interface RunOptions extends ReportPaths {
  requireProxy?: boolean;
}

/** Runs a command through a proxy of its own, and gives cliff's exit code. */
export async function runThroughProxy(
  words: string[],
  settings: Settings,
  options: RunOptions = {},
): Promise<number> {
  const foreground = new Foreground();
  const omissions = new Omissions();
  const lackLog = (error: unknown) => omissions.add("its log", statePath(), error);
  const log = createLog(appendingTo(logPath()), settings.verbose, lackLog);
  surviveStrayErrors(log);
  const cap = new Cap(settings);
  for (const warning of emptyCapWarnings(cap)) say(`warning: ${warning}`);
  const proxy = new Proxy(settings, log, CONVENTIONS, { runFolder: Deno.cwd(), cap });
  let exitCode;
  try {
    exitCode = await runAgent(words, proxy, foreground, omissions);
    for (const note of cap.notes) say(note);
    if (cap.hasRefused) exitCode = CAP_EXIT_CODE;
    else if (options.requireProxy && exitCode === 0 && cap.spent.requests === 0) {
      say("no model request came through, and --require-proxy makes that a failure");
      exitCode = UNPROXIED_EXIT_CODE;
    }
  } catch (error) {
    exitCode = reportFailure(error);
  }
  try {
    writeReports(options, { proxy, cap, exitCode });
  } catch (error) {
    const failure = reportFailure(error);
    exitCode ||= failure;
  }
  return exitCode;
}

/** Gives the command's own exit code, once the proxy has closed and all is counted. */
async function runAgent(
  words: string[],
  proxy: Proxy,
  foreground: Foreground,
  omissions: Omissions,
): Promise<number> {
  const [program = ""] = words;
  const { settings, log, cap } = proxy;
  const session = new Session(proxy, `cliff run ${basename(program)}`, omissions);
  // Someone at a terminal may want to read on, and can end the agent themselves.
  const overdue = Deno.stdin.isTerminal() ? undefined : cap?.overdue;
  let exitCode, routed;
  try {
    const extras = { statusLine: settings.statusLine, recallToken: proxy.recall?.token };
    routed = await session.route(words, Deno.cwd(), extras);
    const { command, env, warnings } = routed;
    for (const warning of warnings) say(`warning: ${warning}`);
    for (const sentence of omissions.sentences) log.warn(sentence);
    omissions.tell();
    // It loads while the agent starts. If that fails, the first request will say so.
    if (routed.usesAModel) priceList().catch(() => {});
    exitCode = await foreground.run(command, env, overdue);
  } finally {
    await session.close();
  }
  omissions.tell();
  if (overdue?.aborted) say(`stopped ${program}, which went on after the cap was reached`);
  const wasOnlyRefused = cap?.hasRefused && cap.spent.requests === 0;
  if (routed.usesAModel && !wasOnlyRefused) say(closingLine(proxy, program, logPath()));
  return exitCode;
}

const logPath = () => statePath("run.log");

function say(line: string): void {
  console.error(printable(`cliff: ${line}`));
}
