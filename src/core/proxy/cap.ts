// What one command may spend, across all the proxies that it starts.

import { counted, dollars } from "../../base/terminal/format.ts";
import type { Usage } from "../dialects/dialect.ts";
import type { Outcome } from "../engine/conversation.ts";
import { priceNote, pricesOf } from "../models/prices.ts";
import { tallyOf } from "../monitor/counting.ts";
import type { Settings } from "../settings/table.ts";

/** The exit code of a command whose cap refused a request. */
export const CAP_EXIT_CODE = 3;

/** How long an agent has to end by itself, once it has been refused and has had its last answers. */
const GRACE_MS = 10_000;

const MOST_NAMED_PATHS = 3;

export type Limits = Partial<Pick<Settings, "maxCost" | "maxRequests">>;

/** What counts against a cap. The cost is in dollars, with estimates for what was not reported. */
export interface Spent {
  requests: number;
  cost: number;
}

/** A request that may not be sent. The message is for its client. */
export class CapError extends Error {
  override name = "CapError";
}

/** A request that the cap has let through. */
export interface Ticket {
  /** Says how to ask what the provider has reported so far. */
  follow(outcome: () => Outcome): void;
  /** Charges for it: by `estimate` if there is one, and else by what was reported. */
  close(outcome: Outcome, estimate?: Usage): void;
}

/** A ticket whose cost is not yet in `spent`. */
interface Bill {
  cost(): Promise<number>;
  /** Set once the request has ended. */
  settled?: Promise<void>;
}

/** A command makes one, and gives it to each `Proxy`. With no limits it only keeps count. */
export class Cap {
  readonly limits: Limits;
  #spent: Spent = { requests: 0, cost: 0 };
  #open = new Set<Bill>();
  #refusals = new Set<string>();
  #priceNotes = new Set<string>();
  #estimated = 0;
  #uncounted = { requests: 0, paths: new Set<string>() };
  #hasRefusedAtLimit = false;
  #graceTimer: ReturnType<typeof setTimeout> | undefined;
  #overdue = new AbortController();

  constructor({ maxCost, maxRequests }: Limits) {
    this.limits = { maxCost, maxRequests };
  }

  get isSet(): boolean {
    return this.countsCost || this.limits.maxRequests !== undefined;
  }

  get countsCost(): boolean {
    return this.limits.maxCost !== undefined;
  }

  /** Complete after `flush`, which `Proxy.close` calls. */
  get spent(): Spent {
    return { ...this.#spent };
  }

  /** Nothing more will be let through, so there is no use in starting an agent. */
  get isReached(): boolean {
    return this.#limitReached(this.#spent.cost) !== undefined;
  }

  /** Some request was not sent, so the command exits with `CAP_EXIT_CODE`. */
  get hasRefused(): boolean {
    return this.#refusals.size > 0;
  }

  /** Aborts when an agent that is still running after the cap was reached should be stopped. */
  get overdue(): AbortSignal {
    return this.#overdue.signal;
  }

  /** What the user must be told at the end: why requests were refused, and what is not exact. */
  get notes(): string[] {
    const { requests, paths } = this.#uncounted;
    const uncounted = `the cap did not count ${counted(requests, "request")} with no model, ` +
      `which the provider may bill (POST ${[...paths].join(", ")})`;
    const onAnyCap = [...this.#refusals, ...requests > 0 ? [uncounted] : []];
    if (!this.countsCost) return onAnyCap;
    const estimates = `the cap counted an estimate for ${counted(this.#estimated, "request")} ` +
      `whose usage was not reported in full, which makes ~${dollars(this.#spent.cost)} in all`;
    const unfinished = `the cap's count lacks ${counted(this.#open.size, "unfinished request")}`;
    return [
      ...onAnyCap,
      ...this.#estimated > 0 ? [estimates] : [],
      ...this.#open.size > 0 ? [unfinished] : [],
      ...this.#priceNotes,
    ];
  }

  /** Counts a request to `model`, or throws a `CapError`. */
  async admit(model: string): Promise<Ticket> {
    const lacksPrice = this.countsCost && !await pricesOf(model, new Date());
    const cost = this.countsCost ? await this.#costSoFar() : 0;
    // Nothing is awaited from here on, so that concurrent requests are counted exactly.
    const limit = this.#limitReached(cost);
    if (limit) throw this.#refuseAt(limit);
    if (lacksPrice) throw this.#refuseUnpriced(model);
    this.#spent.requests++;
    return this.#newTicket();
  }

  /** Notes a POST that was sent although cliff cannot tell whether it is billed. */
  noteUncounted(path: string): void {
    const { paths } = this.#uncounted;
    this.#uncounted.requests++;
    // A gateway's path may begin with an account or a key, and a report is often shared.
    if (paths.size < MOST_NAMED_PATHS) paths.add(`…${path.match(/\/[^/]*\/?$/)}`);
  }

  /** Resolves once every request that has ended is in `spent`. */
  async flush(): Promise<void> {
    await Promise.all([...this.#open].map(({ settled }) => settled));
  }

  /** An agent can act on an answer before its stream has closed, so open ones count too. */
  async #costSoFar(): Promise<number> {
    const settled = this.#spent.cost;
    const open = await Promise.all([...this.#open].map((bill) => bill.cost()));
    return open.reduce((sum, cost) => sum + cost, settled);
  }

  #limitReached(cost: number): { flag: string; amount: string } | undefined {
    const { maxCost = Infinity, maxRequests = Infinity } = this.limits;
    if (this.#spent.requests >= maxRequests) {
      return { flag: "--max-requests", amount: counted(maxRequests, "request") };
    }
    // Ten costs of $0.10 add up to a little less than $1.
    if (cost >= maxCost * (1 - 1e-9)) return { flag: "--max-cost", amount: dollars(maxCost) };
  }

  #refuseAt({ flag, amount }: { flag: string; amount: string }): CapError {
    this.#refusals.add(`the cap of ${amount} (${flag}) was reached, so a request was not sent`);
    this.#hasRefusedAtLimit = true;
    this.#startGraceIfIdle();
    // No amount: some agents retry any error that has 429 or 500 in its text.
    return new CapError(`the cap set by ${flag} is reached, so this request was not sent`);
  }

  #refuseUnpriced(model: string): CapError {
    const why = model
      ? `${model} has no price; give it \`prices\` in cliff's settings file, or use --max-requests`
      : "cliff cannot tell which model's `prices` apply to it; use --max-requests";
    const message = `--max-cost refused a request, because ${why}`;
    this.#refusals.add(message);
    return new CapError(message);
  }

  #startGraceIfIdle(): void {
    if (!this.#hasRefusedAtLimit || this.#open.size > 0) return;
    this.#graceTimer ??= setTimeout(() => this.#overdue.abort(), GRACE_MS);
    Deno.unrefTimer(this.#graceTimer);
  }

  #newTicket(): Ticket {
    const bill: Bill = { cost: () => Promise.resolve(0) };
    this.#open.add(bill);
    return {
      follow(outcome) {
        bill.cost = async () => (await tallyOf(outcome())).cost;
      },
      close: (outcome, estimate) => {
        if (bill.settled) return;
        const final = this.#finalCost(outcome, estimate);
        bill.cost = () => final;
        bill.settled = final.then((cost) => {
          this.#spent.cost += cost;
          this.#open.delete(bill);
          this.#startGraceIfIdle();
        });
      },
    };
  }

  async #finalCost(outcome: Outcome, estimate: Usage | undefined): Promise<number> {
    if (estimate) this.#estimated++;
    const usage = estimate ?? outcome.usage;
    const { cost, borrowed } = await tallyOf({ ...outcome, usage });
    // Some models are free, and others are billed by the page or the minute.
    if (usage?.input && cost === 0) {
      this.#priceNotes.add(`--max-cost does not limit ${outcome.model}, whose tokens cost nothing`);
    }
    const note = borrowed > 0 && await priceNote(outcome.model);
    if (note) this.#priceNotes.add(note);
    return cost;
  }
}
