import { basename } from "node:path";
import { CONVENTIONS } from "../../agents/registry.ts";
import { runInForeground } from "../../base/system/foreground.ts";
import { appendingTo, createLog, surviveStrayErrors } from "../../base/system/log.ts";
import { statePath } from "../../base/system/paths.ts";
import { printable } from "../../base/terminal/printable.ts";
import { Proxy } from "../../core/proxy/proxy.ts";
import type { Settings } from "../../core/settings/table.ts";
import { closingLine } from "./closing_line.ts";
import { Omissions } from "./omissions.ts";
import { Session } from "./session.ts";

/** Runs a command through a proxy of its own, and gives the command's exit code. */
export async function runThroughProxy(words: string[], settings: Settings): Promise<number> {
  const logPath = statePath("run.log");
  const omissions = new Omissions();
  const lackLog = (error: unknown) => omissions.add("its log", statePath(), error);
  const log = createLog(appendingTo(logPath), settings.verbose, lackLog);
  surviveStrayErrors(log);
  const proxy = new Proxy(settings, log, CONVENTIONS, { runFolder: Deno.cwd() });
  const session = new Session(proxy, `cliff run ${basename(words[0] ?? "")}`, omissions);
  let exitCode, routed;
  try {
    const extras = { statusLine: settings.statusLine, recallToken: proxy.recall?.token };
    routed = await session.route(words, Deno.cwd(), extras);
    const { command, env, warnings } = routed;
    for (const warning of warnings) console.error(printable(`cliff: warning: ${warning}`));
    for (const sentence of omissions.sentences) log.warn(sentence);
    omissions.tell();
    exitCode = await runInForeground(command, env);
  } finally {
    await session.close();
  }
  omissions.tell();
  if (routed.usesAModel) {
    console.error(printable(`cliff: ${closingLine(proxy, words[0] ?? "", logPath)}`));
  }
  return exitCode;
}
