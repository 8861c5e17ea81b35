import { isSuspendedAt } from "../../base/system/secret.ts";
import { isObject } from "../../base/wire/json.ts";
import type { Status } from "../monitor/events.ts";
import { HttpClients } from "../upstreams/http_client.ts";

const PROBE_MS = 2000;

/** Fields beyond these are missing from the status of the Python package. */
export type ProbedStatus = Partial<Status> & Pick<Status, "name" | "version">;

let mayAsk: (origin: string) => boolean = () => true;

/** From now on, this process takes any other origin for no cliff without asking it. */
export function limitProbes(isAllowed: (origin: string) => boolean): void {
  mayAsk = isAllowed;
}

/** The status of the cliff at `origin`, or undefined if nothing answers there or something else does. */
export async function probe(origin: string): Promise<ProbedStatus | undefined> {
  if (!mayAsk(origin) || await isSuspendedAt(origin)) return undefined;
  const url = new URL("/__cliff__/status", origin);
  const clients = new HttpClients();
  try {
    const response = await fetch(url, {
      client: clients.for(url),
      signal: AbortSignal.timeout(PROBE_MS),
      redirect: "manual",
    });
    const status: unknown = await response.json();
    return isObject(status) && status.name === "cliffcompaction"
      ? status as ProbedStatus
      : undefined;
  } catch {
    return undefined;
  } finally {
    clients.close();
  }
}
