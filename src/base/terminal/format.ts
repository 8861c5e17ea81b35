/** 1,234,567 */
export const whole = (value: number): string =>
  String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");

/** 950, 12.3k, 128k, 1.2M */
export function brief(value: number): string {
  const size = Math.abs(value);
  const [divisor, unit] = size >= 999_500 ? [1e6, "M"] : size >= 1000 ? [1e3, "k"] : [1, ""];
  const digits = divisor > 1 && size / divisor < 100 ? 1 : 0;
  return `${Number((value / divisor).toFixed(digits))}${unit}`;
}

/** "1 cliff", "2 cliffs" */
export const counted = (count: number, noun: string): string =>
  `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A share as a whole percentage, or a dash when there is nothing to divide. */
export const percent = (part: number, total: number): string =>
  total > 0 ? `${Math.round(100 * part / total)}%` : "–";

/** 45s, 12m, 3h 5m, 2d 4h */
export function duration(seconds: number): string {
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (minutes < 1) return `${Math.floor(seconds)}s`;
  if (hours < 1) return `${minutes}m`;
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** $1,234.50, or $0.0042 for less than a dime. */
export function dollars(amount: number): string {
  const size = Math.abs(amount);
  const [units, cents] = size.toFixed(size > 0 && size < 0.1 ? 4 : 2).split(".");
  return `${amount < 0 ? "-" : ""}$${whole(Number(units))}.${cents}`;
}

/** A paragraph broken at spaces into lines of at most `width`. */
export function wrapped(text: string, width: number): string {
  return text.replace(RegExp(`(.{1,${Math.min(width, 100)}})(?: +|$)`, "g"), "$1\n").trimEnd();
}

/** What follows a count of cliffs: " (3 to save money, 1 at the limit)", or nothing. */
export function byReason(counts: Partial<Record<string, number>>): string {
  const parts = Object.entries(counts)
    .flatMap(([reason, count]) => count ? [{ reason, count }] : [])
    .sort((a, b) => b.count - a.count)
    .map(({ reason, count }) => `${whole(count)} ${reason}`);
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}
