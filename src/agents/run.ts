import { basename } from "node:path";
import { LazyProxy } from "../proxy/lazy_proxy.ts";
import type { Proxy } from "../proxy/proxy.ts";
import type { Settings } from "../settings/table.ts";
import { runInForeground } from "../system/foreground.ts";
import { appendingTo, createLog, surviveStrayErrors } from "../system/log.ts";
import { statePath } from "../system/paths.ts";
import { counted, whole } from "../terminal/format.ts";
import { printable } from "../terminal/printable.ts";
import { Session } from "./session.ts";

/** Runs a command through a proxy of its own, and gives the command's exit code. */
export async function runThroughProxy(words: string[], settings: Settings): Promise<number> {
  const logPath = statePath("run.log");
  const log = createLog(appendingTo(logPath), settings.verbose);
  surviveStrayErrors(log);
  const proxy = new LazyProxy(settings, log);
  const session = new Session(proxy, `cliff run ${basename(words[0] ?? "")}`);
  let exitCode;
  try {
    const recallToken = settings.recall ? (await proxy.load()).recall?.token : undefined;
    const extras = { statusLine: settings.statusLine, recallToken };
    const { command, env, warning } = await session.route(words, Deno.cwd(), extras);
    if (warning) console.error(printable(`cliff: warning: ${warning}`));
    proxy.loadSoon();
    exitCode = await runInForeground(command, env);
  } finally {
    await session.close();
  }
  console.error(printable(`cliff: ${closingLine(proxy.loaded, words[0] ?? "", logPath)}`));
  return exitCode;
}

function closingLine(proxy: Proxy | undefined, program: string, log: string): string {
  if (!proxy?.monitor.requests) {
    return `warning: no request came through the proxy, so ${program} made none or went around it`;
  }
  const { monitor, settings, database, recall } = proxy;
  const uncompacted = Object.values(monitor.passthrough).reduce((sum, count) => sum + count, 0);
  const totals = [
    counted(monitor.requests, "request"),
    counted(monitor.cliffs, "cliff"),
    `${whole(monitor.tokensNotSent)} tokens not sent`,
  ].join(", ");
  const notes = [
    settings.shadow && "shadow mode, so all were in fact sent",
    uncompacted > 0 && `${uncompacted} passed through uncompacted`,
    monitor.overLimit > 0 && `${monitor.overLimit} over the limit`,
    monitor.raisedLimit && `limit raised to ${whole(monitor.raisedLimit)}`,
    recall && !recall.wasReached && `${program} did not take the recall tool`,
    database.problem && "store unusable",
  ].filter(Boolean);
  return notes.length > 0 ? `${totals} (${notes.join("; ")}; see ${log})` : totals;
}
