import { probe } from "../../core/server/probe.ts";
import type { KnownTarget } from "../live/targets.ts";
import { describeStatus, formatRow, type Row, shellRow } from "./describe.ts";

/** Asks each proxy. `up` is false if the first is an enabled service that is down, or if none answers. */
export async function statusReport(targets: readonly KnownTarget[]) {
  const asked = await Promise.all(
    targets.map(async (target) => ({ ...target, status: await probe(target.origin) })),
  );
  const shown = asked.filter(({ status, instance }) => status || instance);
  if (shown.length === 0) shown.push(...asked.slice(0, 1));

  const texts = shown.map(({ label, origin, instance, status }) => {
    const isRun = !instance && origin !== targets[0]?.origin;
    const rows: Row[] = isRun ? [["for", label]] : [shellRow(origin, status !== undefined)];
    if (instance) rows.push(["log", instance.logFile]);
    if (instance?.name) rows.unshift(["name", instance.name]);
    if (status) return describeStatus(origin, status, rows, instance?.flag);
    const remedy = instance ? `cliff restart${instance.flag}` : "cliff enable";
    return [`cliff is not running at ${origin}; \`${remedy}\` starts it.`, ...rows.map(formatRow)]
      .join("\n");
  });
  const [first, ...others] = shown.map(({ origin, status }) => ({
    up: !!status,
    origin,
    ...status,
  }));
  return { up: first?.up ?? false, text: texts.join("\n\n"), json: { ...first, others } };
}
