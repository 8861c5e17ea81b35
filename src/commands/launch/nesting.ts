// A cliff that is started inside another goes straight to the other's upstreams. Inside a capped one
// it must go through it instead, or its requests would not be counted.

import type { Endpoint } from "../../agents/shared/launcher.ts";
import { UserError } from "../../base/system/errors.ts";
import { probe } from "../../core/server/probe.ts";
import { endsInVersion } from "../../core/upstreams/addresses.ts";
import { isPlatform, type Upstreams } from "../../core/upstreams/providers.ts";
import type { Adoption } from "./adopt.ts";

/** The origins of the proxy whose cap covers this process, separated by spaces. */
const VARIABLE = "CLIFF_CAPPED_BY";

/** Whether a command with a cap has started this process. */
export function isInsideACap(): boolean {
  return Boolean(Deno.env.get(VARIABLE));
}

/** What a capped command adds to its agent's environment. */
export function cappedBy(origins: readonly string[]): Record<string, string> {
  return { [VARIABLE]: origins.join(" ") || "none" };
}

/** Takes the capped proxy as the upstream. Throws if the endpoint does not lead there. */
export async function adoptCapped(
  { provider, own }: Endpoint,
  named: Upstreams,
): Promise<Adoption> {
  if (provider && !isPlatform(provider) && typeof own === "string") {
    const origin = URL.parse(own)?.origin ?? "";
    const outer = Deno.env.get(VARIABLE)?.split(" ").includes(origin) && await probe(origin);
    if (outer && [undefined, outer.upstreams?.[provider]].includes(named[provider])) {
      return { upstreams: { [provider]: own }, path: endsInVersion(own) ? "/v1" : "" };
    }
  }
  throw new UserError(
    "not started, since this runs inside a cliff that has a cap, and its requests would go " +
      "around that; put the cap on this command instead of the outer one",
  );
}
