// A few kilobytes of gzip can hold millions of empty objects, each of which costs a hundred bytes
// and a microsecond once parsed. These limits are on structure, which the body's size does not bound.

/** Values in one message, in one call's arguments, or in all of a body's other fields. */
export const MOST_VALUES = 250_000;
/** Values in the messages of one request that have not been seen before. */
export const MOST_NEW_VALUES = 4_000_000;
export const MOST_MESSAGES = 200_000;
export const MOST_BLOCKS = 10_000;

/** A request with more structure than cliff reads. It goes on as it came. */
export class TooComplexError extends Error {
  override name = "TooComplexError";

  constructor(most: number, what: string) {
    super(`over ${most} ${what}`);
  }
}
