// Days by this machine's clock and time zone.

/** The local day of a moment, as YYYY-MM-DD. */
export function dayOf(time: Date): string {
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** The first of the last `days` local days, today included. */
export function firstOfLast(days: number): string {
  const date = new Date();
  date.setDate(date.getDate() - (days - 1));
  return dayOf(new Date(Math.max(0, date.getTime() || 0)));
}
