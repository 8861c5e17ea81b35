import { dirname } from "node:path";
import { CONVENTIONS, LAUNCHERS } from "../../agents/registry.ts";
import { causeOf } from "../../base/system/errors.ts";
import { appendingTo, createLog, type Log } from "../../base/system/log.ts";
import { remove, writeWhole } from "../../base/system/paths.ts";
import { serveUntilStopped } from "../../core/server/daemon.ts";
import type { NetworkOf } from "../../core/server/server.ts";
import type { Settings } from "../../core/settings/table.ts";
import { isLoopback } from "../../core/upstreams/addresses.ts";
import { Instance } from "./instance.ts";

/** Serves with a log of bounded size, and a pid file that exists only while requests are accepted. */
export async function serveAsService(
  readSettings: () => Promise<Settings>,
  pidFile: string,
): Promise<void> {
  const { logFile, failureFile } = new Instance(undefined, dirname(pidFile));
  const write = appendingTo(logFile);
  let hasStarted = false;
  try {
    // Nobody sees a service's standard error, so a broken settings file must reach the log.
    const settings = await readSettings();
    const log = createLog(write, settings.verbose);
    await serveUntilStopped(settings, log, CONVENTIONS, (accepting) => {
      hasStarted = true;
      try {
        if (accepting) writeWhole(pidFile, `${Deno.pid}\n`);
        else remove(pidFile);
      } catch (error) {
        log.warn(`cannot write ${pidFile}: ${causeOf(error)}`);
      }
    }, await agentsNetworks(settings.host, log));
  } catch (error) {
    createLog(write, false).warn(causeOf(error));
    // A process that fails while it drains must not speak for the one that replaces it.
    if (!hasStarted) writeWhole(failureFile, causeOf(error));
    throw error;
  }
}

/** An agent's requests go by the proxy and certificates in the user's own settings for it. */
async function agentsNetworks(host: string, log: Log): Promise<NetworkOf | undefined> {
  // Other machines must not borrow this user's certificate or proxy password.
  if (!isLoopback(host)) return undefined;
  const networks: NetworkOf[] = [];
  for (const { title, networkOf } of LAUNCHERS) {
    try {
      if (networkOf) networks.push(await networkOf(Deno.env.toObject()));
    } catch (error) {
      log.warn(`no proxy or certificate is taken from ${title}'s settings: ${causeOf(error)}`);
    }
  }
  return (request) => networks.map((networkOf) => networkOf(request)).find(Boolean);
}
