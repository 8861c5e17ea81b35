import { DRAIN_SECONDS } from "../../base/system/deadline.ts";
import { causeOf } from "../../base/system/errors.ts";
import { type Log, surviveStrayErrors } from "../../base/system/log.ts";
import { statePath } from "../../base/system/paths.ts";
import { VERSION } from "../../base/system/program.ts";
import { publishSecret } from "../../base/system/secret.ts";
import type { Conventions } from "../conventions/contract.ts";
import { Proxy } from "../proxy/proxy.ts";
import { upstreamsIn } from "../settings/resolve.ts";
import type { Settings } from "../settings/table.ts";
import { isLoopback } from "../upstreams/addresses.ts";
import { listen, type NetworkOf } from "./server.ts";

/** Serves until SIGTERM or Ctrl-C. A second signal ends it without waiting for streams. */
export async function serveUntilStopped(
  settings: Settings,
  log: Log,
  conventions: readonly Conventions[],
  onAccepting: (accepting: boolean) => void = () => {},
  networkOf?: NetworkOf,
): Promise<void> {
  surviveStrayErrors(log);
  let signalled = Promise.withResolvers<void>();
  for (const signal of ["SIGTERM", "SIGINT"] as const) {
    Deno.addSignalListener(signal, () => signalled.resolve());
  }
  const proxy = new Proxy(settings, log, conventions);
  const listener = listen(proxy, upstreamsIn(settings), settings.host, settings.port, networkOf);
  const withdrawSecret = publishSecret(listener.origin, proxy.secret, (error) => {
    const cause = `cliff cannot write in ${statePath()}: ${causeOf(error)}`;
    log.warn(`this proxy's conversations cannot be shown or steered, since ${cause}`);
  });
  log.info(`cliff ${VERSION} listening on ${listener.origin}${settings.shadow ? " (shadow)" : ""}`);
  if (!isLoopback(settings.host)) {
    log.warn(`${settings.host} is not loopback: other machines can use this proxy, unencrypted`);
  }

  onAccepting(true);
  // A store that is unusable should be in the log before any request needs it.
  proxy.cuts.count();
  await signalled.promise;
  onAccepting(false);
  signalled = Promise.withResolvers();
  log.info(`stopping; requests in flight have ${DRAIN_SECONDS} s to finish`);
  const drained = await Promise.race([listener.drain(DRAIN_SECONDS * 1000), signalled.promise]);
  if (!drained) log.warn("stopped with requests still in flight");
  withdrawSecret();
  await proxy.close();
}
