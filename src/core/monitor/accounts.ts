import { dayOf } from "../../base/system/days.ts";
import type { Outcome } from "../engine/conversation.ts";
import { priceNote } from "../models/prices.ts";
import type { Database } from "../store/database.ts";
import { Ledger, MOST_MODELS, OTHER_MODELS } from "../store/ledger.ts";
import { added, type Mode, type Tally } from "../tally/tally.ts";
import { type Step, tallyOf } from "./counting.ts";

const MOST_PRICE_NOTES = 16;

/** This proxy's tally, overall and by model. It adds the same to the ledger. */
export class Accounts {
  total: Tally = added();
  readonly byModel = new Map<string, Tally>();
  /** For each model in `byModel`, how many of its requests passed through for each reason. */
  readonly passthroughByModel = new Map<string, Record<string, number>>();
  /** A sentence for each model in `total` that was priced as another. */
  readonly priceNotes = new Set<string>();
  /** The most input tokens that the provider reported for one request. */
  peakInput = 0;
  /** The latest word from the provider on a step was that it was down or busy. */
  isInOutage = false;
  #ledger: Ledger;
  #counting: Promise<void> = Promise.resolve();

  constructor(database: Database, private readonly onFault: (fault: unknown) => void = () => {}) {
    this.#ledger = new Ledger(database);
  }

  /**
   * Counts a request, and gives `onCounted` its own tally. That happens before any more I/O, unless
   * the price list has yet to be loaded.
   */
  record(outcome: Outcome, step?: Step, onCounted?: (tally: Tally) => void): void {
    this.#counting = this.#counting.then(async () => {
      const { time, mode, model } = outcome;
      const tally = await tallyOf(outcome, step);
      this.#add(time, mode, model, tally);
      if (outcome.passthrough) this.#addPassthrough(model, outcome.passthrough.reason);
      this.peakInput = Math.max(this.peakInput, tally.input);
      const isNews = step && !step.aux && (outcome.accepted || outcome.error !== undefined);
      if (isNews) this.isInOutage = outcome.isOutage === true;
      onCounted?.(tally);
      const note = tally.borrowed > 0 && await priceNote(model);
      if (note && this.priceNotes.size < MOST_PRICE_NOTES) this.priceNotes.add(note);
    }).catch(this.onFault);
  }

  /** Counts a call of the recall tool. */
  recalled(time: number, mode: Mode, model: string): void {
    this.#add(time, mode, model, added({ recalls: 1 }));
  }

  /** Resolves once all that has been recorded is counted. */
  flush(): Promise<void> {
    return this.#counting;
  }

  #addPassthrough(model: string, reason: string): void {
    const name = this.byModel.has(model) ? model : OTHER_MODELS;
    const counts = this.passthroughByModel.get(name) ?? {};
    this.passthroughByModel.set(name, { ...counts, [reason]: (counts[reason] ?? 0) + 1 });
  }

  #add(time: number, mode: Mode, model: string, tally: Tally): void {
    const { byModel } = this;
    const name = byModel.has(model) || byModel.size < MOST_MODELS ? model : OTHER_MODELS;
    this.total = added(this.total, tally);
    byModel.set(name, added(byModel.get(name), tally));
    this.#ledger.add({ day: dayOf(new Date(time)), mode, model, tally });
  }
}
