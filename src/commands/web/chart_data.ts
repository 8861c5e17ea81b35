// What the views hand to the browser's charts, as JSON in a `data-chart` attribute.

/** One conversation's requests, in tokens. Each list has an element for each. */
export interface SawTooth {
  kind: "saw-tooth";
  /** The number of the first request shown. */
  first: number;
  /** In shadow mode `uncut` is what was sent, and the rest is what would have been. */
  isShadow: boolean;
  sent: number[];
  uncut: number[];
  limit: number[];
  /** A cliff's reason, or empty. */
  cliffs: string[];
  /** A cache miss's cause, or empty. */
  misses: string[];
}

/** Dollars by day. */
export interface Costs {
  kind: "costs";
  days: string[];
  /** Null for a day with no known cost. */
  withCliff: (number | null)[];
  without: (number | null)[];
}
