import type { Usage } from "../dialects/dialect.ts";
import type { Outcome } from "../engine/conversation.ts";
import { inPlainTokens, priceNote, pricesOf } from "../models/prices.ts";
import type { Database } from "../store/database.ts";
import { added, CLIFF_COUNTS, dayOf, Ledger, savingOf, type Tally } from "../store/ledger.ts";

const BATCH_MS = 100;
const MOST_PRICE_NOTES = 16;
/** Providers do not cache less than about this. */
const LEAST_REPEATED_TOKENS = 2048;

/** Estimated US dollars. The saving is net of cache writes and re-reads, so it can be a loss. */
export interface Balance {
  saving: number;
  withoutCliff: number;
}

interface Waiting {
  outcome: Outcome;
  onSaving(balance: Balance): void;
}

/** Prices outcomes and adds them to the ledger, in batches and after each answer has ended. */
export class Accounts {
  /** All that this proxy has added to the ledger. */
  total: Tally = added();
  /** A sentence for each model in `total` that was priced as another. */
  readonly priceNotes = new Set<string>();
  #ledger: Ledger;
  #waiting: Waiting[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #pricing: Promise<void> = Promise.resolve();

  constructor(database: Database) {
    this.#ledger = new Ledger(database);
  }

  /** `onSaving` gets the request's own balance, if its model has a price. */
  record(outcome: Outcome, onSaving: Waiting["onSaving"] = () => {}): void {
    this.#waiting.push({ outcome, onSaving });
    this.#timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  /** The balance of all priced requests so far. */
  balance(mode: Outcome["mode"]): Balance {
    return balanceOf(this.total, mode);
  }

  /** Counts a call of the recall tool. */
  recalled(time: number, mode: Outcome["mode"], model: string): void {
    const tally = added({ recalls: 1 });
    this.total = added(this.total, tally);
    this.#ledger.add({ day: dayOf(new Date(time)), mode, model, tally });
  }

  /** Hands the ledger all that has been recorded. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const batch = this.#waiting.splice(0);
    const enter = () => this.#enter(batch);
    return this.#pricing = this.#pricing.then(enter, enter);
  }

  async #enter(batch: readonly Waiting[]): Promise<void> {
    for (const { outcome, onSaving } of batch) {
      const { time, mode, model } = outcome;
      const tally = added(await tallyOf(outcome));
      this.total = added(this.total, tally);
      this.#ledger.add({ day: dayOf(new Date(time)), mode, model, tally });
      if (tally.unreported + tally.unpriced === 0) onSaving(balanceOf(tally, mode));
      const note = outcome.usage && await priceNote(model);
      if (note && this.priceNotes.size < MOST_PRICE_NOTES) this.priceNotes.add(note);
    }
  }
}

/** In shadow mode, what was spent is the cost without cliff. */
function balanceOf(tally: Tally, mode: Outcome["mode"]): Balance {
  const saving = savingOf(tally, mode);
  return { saving, withoutCliff: mode === "live" ? tally.cost + saving : tally.cost };
}

type Rereads = NonNullable<Outcome["rereads"]>;

const NO_REREADS: Rereads = { count: 0, tokens: 0, share: 0, carried: 0 };

async function tallyOf(outcome: Outcome): Promise<Partial<Tally>> {
  const { usage, reason, repeated = 0 } = outcome;
  // In shadow mode the agent lost nothing, so no read is a cliff's doing.
  const rereads = outcome.mode === "live" && outcome.rereads || NO_REREADS;
  const counts = {
    requests: 1,
    cliffs: Number(outcome.cliff),
    ...(reason && { [CLIFF_COUNTS[reason]]: 1 }),
    recoveries: outcome.recoveries.length,
    rereads: rereads.count,
    rereadTokens: Math.round(rereads.tokens),
  };
  if (!usage) return { ...counts, unreported: 1 };
  const other = { ...(outcome.otherUsage ?? usage), speed: usage.speed };
  const price = await pricesOf(outcome.model, new Date(outcome.time));
  const dollars = (it: Usage) => {
    const { input = 0, output = 0 } = price?.(it) ?? {};
    return input + output;
  };
  const withoutRereads = (measure: (it: Usage) => number) =>
    measure(lessRereads(other, rereads)) * (1 - rereads.share);
  return {
    ...counts,
    ...usage,
    cost: dollars(usage),
    otherCost: dollars(other),
    otherInput: Math.round(other.input),
    rereadCost: dollars(other) - withoutRereads(dollars),
    ...(!price && {
      unpriced: 1,
      plainTokens: inPlainTokens(usage),
      otherPlainTokens: withoutRereads(inPlainTokens),
    }),
    ...(repeated >= LEAST_REPEATED_TOKENS &&
      { steady: 1, repeated, repeatedRead: usage.cacheRead }),
  };
}

/**
 * The uncut request's usage, had nothing been read twice. Earlier re-reads are in the part that was
 * read from the cache, as far as there is one, and this request's are in the part that was not.
 */
function lessRereads(uncut: Usage, { tokens, carried }: Rereads): Usage {
  const unread = uncut.input - uncut.cacheRead;
  const fromRead = Math.min(uncut.cacheRead, carried);
  const fromUnread = Math.min(unread, tokens + carried - fromRead);
  const left = unread > 0 ? 1 - fromUnread / unread : 1;
  return {
    ...uncut,
    input: uncut.input - fromRead - fromUnread,
    cacheRead: uncut.cacheRead - fromRead,
    cacheWrite: uncut.cacheWrite * left,
    cacheWriteLong: uncut.cacheWriteLong * left,
  };
}
