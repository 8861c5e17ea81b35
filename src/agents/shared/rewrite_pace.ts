/** So a history of up to this many messages can be rewritten at every request. */
const MESSAGES_PER_REQUEST = 64;

/**
 * Paces a client's rewriting of old results. After each rewrite a replay must go through the whole
 * history again, so a long log that has one at every step gets them in batches, and takes linear time.
 */
export class RewritePace {
  #allowance = 0;

  /** Called for each request. Whether its history of `length` messages is rewritten now. */
  allows(isDue: boolean, length: number): boolean {
    this.#allowance += MESSAGES_PER_REQUEST;
    if (!isDue || length > this.#allowance) return false;
    this.#allowance -= length;
    return true;
  }
}
