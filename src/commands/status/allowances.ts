// A subscription's allowances in words, for `status` and the page.

import { duration, percent } from "../../base/terminal/format.ts";
import type { Allowance } from "../../core/monitor/events.ts";

const WINDOW_NAMES: Record<number, string> = { 18_000: "five-hour", 604_800: "weekly" };
/** Other sessions draw on the same allowance, so an older figure says how old it is. */
const FRESH_S = 300;

/** Such as "Claude, five-hour", "42% used" and "resets in 2h 5m". `now` is epoch seconds. */
export function describeAllowance(
  { plan, window_s, used, resets_at, reported_at }: Allowance,
  now: number,
): [name: string, use: string, when: string] {
  const age = now - reported_at;
  const when = [
    age > FRESH_S && `as of ${duration(age)} ago`,
    resets_at !== null && `resets in ${duration(Math.max(0, resets_at - now))}`,
  ];
  return [
    `${plan}, ${WINDOW_NAMES[window_s] ?? duration(window_s)}`,
    `${percent(used, 1)} used`,
    when.filter(Boolean).join(", "),
  ];
}
