import { dirname } from "node:path";
import { claudeNetworkOf } from "../../agents/claude_code/launch.ts";
import { CONVENTIONS } from "../../agents/registry.ts";
import { causeOf } from "../../base/system/errors.ts";
import { appendingTo, createLog } from "../../base/system/log.ts";
import { remove, writeWhole } from "../../base/system/paths.ts";
import { serveUntilStopped } from "../../core/server/daemon.ts";
import type { Settings } from "../../core/settings/table.ts";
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
    }, await claudeNetworkOf(settings.host, log));
  } catch (error) {
    createLog(write, false).warn(causeOf(error));
    // A process that fails while it drains must not speak for the one that replaces it.
    if (!hasStarted) writeWhole(failureFile, causeOf(error));
    throw error;
  }
}
