import { budgetFor } from "../engine/budget.ts";
import { pricesOf } from "../models/prices.ts";
import { budgetSettings, ruleSettings, withDefaults } from "../settings/resolve.ts";
import type { Settings } from "../settings/table.ts";
import type { Found } from "../transcripts/files.ts";
import { play, type Run, type Terms } from "./play.ts";
import { cliff, fullContext, microcompaction, type Policy, slidingWindow } from "./policies.ts";
import { type Script, scriptOf, type Shares } from "./script.ts";

export interface ReplayOptions {
  chosen: Partial<Settings>;
  /** The first is the one reported in full. Empty leaves it to each model's default. */
  thresholds: number[];
  compare: boolean;
  /** Stands in for the recorded model. */
  model: string | undefined;
  keepSummaries: boolean;
}

/** One conversation, with and without cliff. */
export interface Replayed extends Omit<Found, "transcript"> {
  model: string;
  threshold: number;
  steps: number;
  shares: Shares;
  /** The requests with recorded usage: how many, their tokens, and the plain estimate of those. */
  recorded: { requests: number; tokens: number; estimate: number };
  before: Run;
  after: Run;
  /** By threshold. */
  sweep: Map<number, Run>;
  /** By name; empty without `compare`. */
  compared: Map<string, Run>;
}

/** Swept when the user gives no list, so that there is something to recommend. */
const USUAL_THRESHOLDS = [32_000, 64_000, 128_000, 200_000];
/** Noon keeps a night discount from changing the result. */
const PRICE_TIME = new Date(new Date().setUTCHours(12));

/** Plays one conversation under every policy and threshold asked for. */
export async function replay(
  { transcript, ...origin }: Found,
  options: ReplayOptions,
): Promise<Replayed> {
  const settings = withDefaults(options.chosen);
  const script = scriptOf(transcript, ruleSettings(settings), settings.calibrate);
  const models = [...new Set(script.cues.map(({ model }) => model))];
  const termsAt = async (threshold: number | undefined) => {
    const terms = new Map<string, Terms>();
    for (const recorded of models) {
      const model = options.model ?? recorded;
      const price = await pricesOf(model, PRICE_TIME);
      const isAnthropics = /claude/i.test(model) ||
        (!price && transcript.dialect.provider === "anthropic");
      const budget = await budgetFor({ ...budgetSettings(settings), threshold }, model, 1);
      terms.set(recorded, { budget, price, isAnthropics });
    }
    return (model: string) => terms.get(model) as Terms;
  };
  const terms = await termsAt(options.thresholds[0]);
  // A preset that keeps no standing state is not excused by having no budget for it.
  const { standingMaxChars = withDefaults({}).standingMaxChars } = options.chosen;
  const allowances = { humanMaxChars: settings.humanMaxChars, standingMaxChars };
  const run = (policy: Policy, of: Script = script, at = terms) =>
    withoutSummaries(play(of, policy, at, allowances));

  const before = run(fullContext);
  const after = options.keepSummaries ? play(script, cliff, terms, allowances) : run(cliff);
  const sweep = new Map<number, Run>();
  const swept = options.thresholds.length > 1
    ? options.thresholds
    : [...USUAL_THRESHOLDS, ...options.thresholds];
  for (const threshold of new Set(swept.toSorted((a, b) => a - b))) {
    sweep.set(threshold, run(cliff, script, await termsAt(threshold)));
  }
  const paper = ruleSettings(withDefaults({ preset: "paper", userResults: settings.userResults }));
  const compared = new Map(
    options.compare
      ? [
        ["full context", before],
        ["sliding window", run(slidingWindow)],
        ["microcompaction", run(microcompaction)],
        ["paper's rule", run(cliff, scriptOf(transcript, paper, settings.calibrate))],
        ["cliff", after],
      ]
      : [],
  );

  const lastModel = script.cues.at(-1)?.model ?? "";
  const recorded = { requests: 0, tokens: 0, estimate: 0 };
  for (const { usage, estimate } of script.cues) {
    if (!usage?.input) continue;
    recorded.requests++;
    recorded.tokens += usage.input;
    recorded.estimate += estimate;
  }
  return {
    ...origin,
    ...{ before, after, sweep, compared, recorded },
    model: options.model ?? lastModel,
    threshold: terms(lastModel).budget.threshold,
    steps: script.cues.filter(({ replied }) => replied).length,
    shares: script.shares,
  };
}

function withoutSummaries(run: Run): Run {
  return { ...run, cuts: run.cuts.map(({ request, cut }) => ({ request, cut })) };
}
