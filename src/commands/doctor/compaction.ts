// What the running proxies know that no look at the set-up can show.

import { conversationCalled, explain } from "../../core/monitor/passthrough_reasons.ts";
import { probe } from "../../core/monitor/probe.ts";
import { type Finding, warning } from "./finding.ts";

/** A warning for each conversation that the proxy at one of `origins` is not compacting. */
export async function checkCompaction(origins: readonly string[]): Promise<Finding[]> {
  const findings = await Promise.all([...new Set(origins)].map(async (origin) => {
    const conversations = (await probe(origin))?.not_compacted ?? [];
    return conversations.map((it) => {
      const { why, cure } = explain(it.reason);
      const text = `${conversationCalled(it)} at ${origin} is not being compacted, because ${why}`;
      return warning("proxy", text, cure);
    });
  }));
  return findings.flat();
}
