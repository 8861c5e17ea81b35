// Each figure that people are shown, with its label and its caveats. Every view takes them from here.

import { brief, byReason, counted, dollars, percent, whole } from "../../base/terminal/format.ts";
import type { Reason } from "../compaction/cut.ts";
import { cliffsByReason, type Mode, moneyOf, pricedRequests, type Tally } from "./tally.ts";

/** One figure, ready to be shown. */
export interface Figure {
  /** For a tile or a column, in lower case: "saved", or in shadow mode "would have saved". */
  label: string;
  /** "~$1.20". A `~` marks an estimate, and a dash what is not known. */
  value: string;
  /** Both, for a sentence: "saved ~$1.20". */
  phrase: string;
  /** What a tile says under the value. It may be empty. */
  note: string;
}

/** A figure of money. `inFull` adds what the phrase alone would leave unclear. */
export interface MoneyFigure extends Figure {
  /** "would have saved ~25% of the cost at list prices before re-reads" */
  inFull: string;
}

export type Figures = ReturnType<typeof figuresOf>;

export const UNKNOWN = "–";

export const SHADOW_HEADING = "Shadow mode: these requests were sent as they came";

/** What the figures rest on, for the foot of a report. */
export const METHOD = "Input and output are in tokens, as the provider reported them, and input " +
  "includes what was cached. Figures marked ~ are estimates. " +
  "Cache writes and re-reads are charged to cliff.";

const REASON_WORDS: Record<Reason, string> = {
  "size": "at the limit",
  "cold cache": "on a cold cache",
  "paid": "to save money",
  "overflow": "refused as too long",
  "asked": "on request",
};

/** Why a cliff came, for people. A proxy of another version may give a reason that is new here. */
export function reasonInWords(reason: string): string {
  return Object.hasOwn(REASON_WORDS, reason) ? REASON_WORDS[reason as Reason] : reason;
}

/** What follows a count of cliffs: " (3 to save money, 1 at the limit)", or nothing. */
export function reasonsInWords(counts: Partial<Record<string, number>>): string {
  const named = Object.entries(counts).map(([reason, count]) => [reasonInWords(reason), count]);
  return byReason(Object.fromEntries(named));
}

/** The days that a view covers, which end today. Both are YYYY-MM-DD. */
export function daysInWords(first: string, today: string): string {
  return first === today ? `Today, ${today}` : `From ${first} to today, ${today}`;
}

/** A label as the heading of a tile. */
export const titleOf = ({ label }: Figure): string =>
  label.charAt(0).toUpperCase() + label.slice(1);

/** A tally's figures. A subscriber pays no dollars, so `subscription` gives the saving as a share. */
export function figuresOf(tally: Tally, mode: Mode, { subscription = false } = {}) {
  return { ...countsOf(tally, mode), ...costsOf(tally, mode, subscription) };
}

function countsOf(tally: Tally, mode: Mode) {
  const isLive = mode === "live";
  const count = (label: string, noun: string, amount: number, note = ""): Figure => (
    { label, value: whole(amount), phrase: counted(amount, noun), note }
  );
  const tokens = (label: string, amount: number): Figure => (
    { label, value: brief(amount), phrase: `${brief(amount)} ${label}`, note: "" }
  );
  const reasons = reasonsInWords(cliffsByReason(tally));
  const cliff = isLive ? "cliff" : "would-be cliff";
  const cached = percent(tally.cacheRead, tally.input);
  return {
    requests: count("requests", "request", tally.requests),
    cliffs: count(`${cliff}s`, cliff, tally.cliffs, reasons.slice(" (".length, -")".length)),
    notSent: tokens(isLive ? "tokens not sent" : "tokens would not be sent", tally.notSent),
    // In shadow mode the agent lost nothing, so there is no telling what it would have read again.
    rereads: isLive
      ? count("re-reads", "re-read", tally.rereads, `${brief(tally.rereadTokens)} tokens`)
      : { label: "re-reads", value: UNKNOWN, phrase: "re-reads unknown", note: "in shadow mode" },
    errors: count("provider errors", "provider error", tally.errors),
    passedThrough: {
      label: "passed through",
      value: whole(tally.passedThrough),
      phrase: `${counted(tally.passedThrough, "request")} passed through`,
      note: "sent without compaction",
    },
    input: { ...tokens("input tokens", tally.input), label: "input" },
    output: { ...tokens("output tokens", tally.output), label: "output" },
    cached: { label: "cached", value: cached, phrase: `${cached} from cache`, note: "" },
  };
}

function costsOf(tally: Tally, mode: Mode, subscription: boolean) {
  const isLive = mode === "live";
  const money = moneyOf(tally, mode);
  const figure = (label: string, value: string | null, note: string, noun = "cost", more = "") => {
    const [phrase, why] = [`${label} ${value}`, whyNoCost(tally)];
    const unknown = `${noun} unknown`;
    return (value === null
      ? { label, value: UNKNOWN, phrase: unknown, note: why, inFull: `${unknown}: ${why}` }
      : { label, value, phrase, note, inFull: phrase + more }) satisfies MoneyFigure;
  };
  const prices = pricesIn(tally);
  const spent = money && (tally.borrowed > 0 ? "~" : "") + dollars(money.spent);
  const billed = (label: string) => figure(label, spent, prices, "cost", ` ${prices}`);
  const estimated = (label: string, amount = 0) =>
    figure(label, money && `~${dollars(amount)}`, "for the same work");

  const { saving = 0, withoutCliff = 0 } = money ?? {};
  const share = percent(Math.abs(saving), withoutCliff);
  const isShare = subscription && withoutCliff > 0;
  const verb = (past: string) => isLive ? past : `would have ${past}`;
  const rereads = isLive ? "" : "before re-reads";
  const ofCost = isShare ? `of the cost ${prices}` : "";
  const basis = ofCost || (withoutCliff > 0 ? `${share} of the cost without cliff` : "estimated");
  const more = [ofCost, rereads].map((words) => words && ` ${words}`).join("");
  const saved = (label: string, amount: string) =>
    figure(label, money && amount, basis + (rereads && `, ${rereads}`), "saving", more);
  return {
    spent: billed("spent"),
    withCliff: isLive ? billed("with cliff") : estimated("with cliff", money?.withCliff),
    withoutCliff: isLive ? estimated("without cliff", withoutCliff) : billed("without cliff"),
    /** Its label says whether it is a saving or a loss. */
    saving: saved(
      verb(saving < 0 ? "lost" : "saved"),
      `~${isShare ? share : dollars(Math.abs(saving))}`,
    ),
    /** The same for a column, where one label serves every row and a loss is marked. */
    signedSaving: saved(verb("saved"), `~${dollars(Math.abs(saving))}${saving < 0 ? " loss" : ""}`),
  };
}

function pricesIn(tally: Tally): string {
  if (tally.borrowed === 0) return "at list prices";
  return `${tally.borrowed < pricedRequests(tally) ? "partly " : ""}at a similar model's prices`;
}

function whyNoCost({ requests, unpriced }: Tally): string {
  if (requests === 0) return "no requests";
  return unpriced > 0 ? "the model has no price" : "the provider reported no usage";
}

/** What a tally's money leaves out, as clauses. There are none if it is unknown. */
export function caveatsOf(tally: Tally): string[] {
  if (!moneyOf(tally, "live")) return [];
  const { unpriced } = tally;
  const unreported = tally.unreported - tally.unbilled;
  return [
    unpriced > 0 && `leaving out ${counted(unpriced, "request")} with no price`,
    unreported > 0 && `leaving out ${counted(unreported, "request")} with no reported usage`,
  ].filter((clause) => clause !== false);
}

/** "2 provider errors" and "1 request passed through", for those that there are. */
export function troubleIn(tally: Tally): string[] {
  const figures = countsOf(tally, "live");
  return (["errors", "passedThrough"] as const).filter((name) => tally[name] > 0)
    .map((name) => figures[name].phrase);
}
