import { whole } from "./format.ts";

/** What follows a count of cliffs: " (3 cold cache, 1 size)", or nothing if no reason is known. */
export function byReason(counts: Partial<Record<string, number>>): string {
  const parts = Object.entries(counts)
    .flatMap(([reason, count]) => count ? [{ reason, count }] : [])
    .sort((a, b) => b.count - a.count)
    .map(({ reason, count }) => `${whole(count)} ${reason}`);
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}
