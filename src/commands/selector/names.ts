/** The ways to order attempts. */
export const SELECTORS = ["sgv", "agreement", "fewest-steps"] as const;
export type SelectorName = (typeof SELECTORS)[number];

/** The evidence for this choice is in docs/figures.md. */
export const DEFAULT_SELECTOR: SelectorName = "fewest-steps";
