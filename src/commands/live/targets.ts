import { UserError } from "../../base/system/errors.ts";
import { liveRuns, type Target } from "../../core/server/run_notes.ts";
import type { Chosen } from "../../core/settings/layers.ts";
import { withDefaults } from "../../core/settings/resolve.ts";
import { originOf } from "../../core/upstreams/addresses.ts";
import { Instance } from "../service/instance.ts";

/** A proxy, with its service if it has one. */
export interface KnownTarget extends Target {
  instance?: Instance;
  /** The user chose it by port or name, so no other proxy was looked for. */
  isChosen?: true;
}

/** The proxy that `--name` or `--port` means; without either, the usual one. */
export function targetFor(name: string | undefined, chosen: Chosen): KnownTarget {
  const { host, port } = withDefaults(chosen);
  const services = installed();
  const service = services.find(({ origin, instance }) =>
    name === undefined && namesAPort(chosen)
      ? new URL(origin).port === String(port)
      : instance?.name === name
  );
  if (!service && name !== undefined && !namesAPort(chosen)) {
    throw new UserError(`there is no service named ${name}; give its --port, or enable it`);
  }
  return service ?? { label: "cliff", origin: originOf(host, port) };
}

/** The proxy meant, and then, if nothing was named, every other service and live run. */
export async function targetsFor(
  name: string | undefined,
  chosen: Chosen,
): Promise<KnownTarget[]> {
  const first = targetFor(name, chosen);
  if (name !== undefined) return [{ ...first, isChosen: true }];
  const runs = await liveRuns();
  if (namesAPort(chosen)) {
    return [{ ...runs.find(({ origin }) => origin === first.origin) ?? first, isChosen: true }];
  }
  const others = [...installed(), ...runs];
  return [first, ...others.filter(({ origin }) => origin !== first.origin)];
}

function namesAPort({ port, isPortUsual }: Chosen): boolean {
  return port !== undefined && !isPortUsual;
}

function installed(): KnownTarget[] {
  return Instance.all().map((instance) => ({
    label: `service${instance.flag}`,
    origin: instance.installation()?.origin ?? "",
    instance,
  }));
}
