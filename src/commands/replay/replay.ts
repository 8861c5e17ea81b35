import { thresholdFor } from "../../core/compaction/limit.ts";
import type { EngineSettings } from "../../core/engine/conversation.ts";
import { describeModel } from "../../core/models/catalogue.ts";
import { priceNote } from "../../core/models/prices.ts";
import {
  engineSettings,
  forModel,
  ruleSettings,
  withDefaults,
} from "../../core/settings/resolve.ts";
import type { Settings } from "../../core/settings/table.ts";
import type { Found } from "../transcripts/files.ts";
import {
  type Baseline,
  baselinePlayer,
  floorPlayer,
  microcompaction,
  slidingWindow,
} from "./baselines.ts";
import { play, type Run } from "./play.ts";
import { cliffPlayer } from "./player.ts";
import { playBothWays } from "./rereads.ts";
import { asModel, type Script, scriptOf, type Shares } from "./script.ts";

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
  /** With automatic timing, only the ceiling. */
  threshold: number;
  timing: EngineSettings["timing"];
  /** One for each model that was priced as another. */
  priceNotes: string[];
  steps: number;
  shares: Shares;
  /** The requests with recorded usage: how many, their tokens, and the plain estimate of those. */
  recorded: { requests: number; tokens: number; estimate: number };
  before: Run;
  after: Run;
  /** With no threshold and no timing chosen. */
  byDefault: Run;
  /** The least that any rule could cost. Only its bill means anything. */
  floor: Run;
  /** By threshold. */
  sweep: Map<number, Run>;
  /** By name; empty without `compare`. */
  compared: Map<string, Run>;
}

/** Swept when the user gives no list, so that there is something to recommend. */
const USUAL_THRESHOLDS = [32_000, 64_000, 128_000, 200_000];

/** Plays one conversation under every policy and threshold asked for. */
export async function replay(
  { transcript, ...origin }: Found,
  options: ReplayOptions,
): Promise<Replayed> {
  const general = withDefaults({
    ...options.chosen,
    threshold: options.thresholds[0] ?? options.chosen.threshold,
    shadow: false,
  });
  const scriptFor = (settings: Settings) =>
    asModel(scriptOf(transcript, ruleSettings(settings), settings.calibrate), options.model);
  const script = scriptFor(general);
  const model = script.steps.at(-1)?.model ?? "";
  const settings = forModel(general, model);
  // A preset that keeps no standing state is not excused by having no budget for it.
  const { standingMaxChars = withDefaults({}).standingMaxChars } = options.chosen;
  const allowances = { humanMaxChars: settings.humanMaxChars, standingMaxChars };
  const runCliff = (changed: Partial<Settings>, of: Script = script) => {
    const engine = { ...engineSettings({ ...settings, ...changed }), rule: of.settings };
    return playBothWays(of, (played) => cliffPlayer(played, engine), allowances);
  };

  const before = await runCliff({ timing: "size", threshold: Infinity });
  const after = await runCliff({});
  const isDefault = settings.threshold === undefined && settings.timing === undefined;
  const byDefault = withoutSummaries(
    isDefault ? after : await runCliff({ timing: undefined, threshold: undefined }),
  );
  const floor = await play(script, floorPlayer(script), allowances);
  const sweep = new Map<number, Run>();
  const swept = options.thresholds.length > 1
    ? options.thresholds
    : [...USUAL_THRESHOLDS, ...options.thresholds];
  for (const threshold of new Set(swept.toSorted((a, b) => a - b))) {
    sweep.set(threshold, withoutSummaries(await runCliff({ timing: "size", threshold })));
  }

  const { workingWindow, stayBelow } = await describeModel(model);
  const threshold = thresholdFor(settings, { window: workingWindow, stayBelow });
  const compared = new Map<string, Run>();
  if (options.compare) {
    const runBaseline = (baseline: Baseline) =>
      playBothWays(
        script,
        (played) => baselinePlayer(played, baseline, threshold, settings.strict),
        allowances,
      );
    const { userResults, calibrate } = settings;
    const paper = scriptFor(withDefaults({ preset: "paper", userResults, calibrate }));
    compared.set("full context", before)
      .set("sliding window", await runBaseline(slidingWindow))
      .set("microcompaction", await runBaseline(microcompaction))
      .set("paper's rule", withoutSummaries(await runCliff({ timing: "size" }, paper)))
      .set("cliff", withoutSummaries(after));
  }

  const recorded = { requests: 0, tokens: 0, estimate: 0 };
  for (const { usage, estimate } of script.steps) {
    if (!usage?.input) continue;
    recorded.requests++;
    recorded.tokens += usage.input;
    recorded.estimate += estimate;
  }
  return {
    ...origin,
    ...{ model, threshold, before, byDefault, floor, sweep, compared, recorded },
    timing: engineSettings(settings).timing,
    priceNotes: await priceNotesOf(script),
    after: options.keepSummaries ? after : withoutSummaries(after),
    steps: script.steps.filter(({ replied }) => replied).length,
    shares: script.shares,
  };
}

async function priceNotesOf({ steps }: Script): Promise<string[]> {
  const models = [...new Set(steps.map(({ model }) => model))];
  return (await Promise.all(models.map(priceNote))).filter((note) => note !== undefined);
}

function withoutSummaries(run: Run): Run {
  return { ...run, cuts: run.cuts.map(({ request, cut, reason }) => ({ request, cut, reason })) };
}
