// The platforms' part of what `enable` installs.

import { pointsAt } from "../../core/upstreams/addresses.ts";
import { mountOf, type Upstreams, usualUpstream } from "../../core/upstreams/providers.ts";
import { adoptPlatform } from "../launch/adopt.ts";
import type { Installation, Variable } from "./instance.ts";
import { platformUses } from "./platform_uses.ts";

/** A variable for each agent that one can route, with the agent's present address as the upstream. */
export async function planPlatforms(
  origin: string,
  named: Upstreams,
  previous: Installation | undefined,
): Promise<{ upstreams: Upstreams; variables: Variable[] }> {
  const shell = shellWithout(previous);
  const upstreams: Upstreams = {};
  const variables: Variable[] = [];
  for (const { platform, variable, implied, conditions, obstacle } of await platformUses(shell)) {
    if (obstacle) continue;
    const before = shell[variable] || undefined;
    const isOurs = pointsAt(Deno.env.get(variable), previous?.origin ?? "");
    const inherited = isOurs ? previous?.upstreams[platform] : undefined;
    const upstream = named[platform] ?? inherited ?? await adoptPlatform(platform, before) ??
      implied;
    if (!upstream && !usualUpstream(platform)) continue;
    // Two agents on Vertex can share only Google's own hosts: a gateway's address suits one.
    if (platform in upstreams && (upstream || upstreams[platform])) continue;
    upstreams[platform] = upstream;
    variables.push({ name: variable, value: origin + mountOf(platform), before, conditions });
  }
  return { upstreams, variables };
}

/** This shell's variables as they would be if the service had not routed it. */
export function shellWithout(installation: Installation | undefined): Record<string, string> {
  const env = Deno.env.toObject();
  for (const { name, value, before } of installation?.variables ?? []) {
    if (env[name] !== value) continue;
    if (before) env[name] = before;
    else delete env[name];
  }
  return env;
}
