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
import { type Doubt, doubtsAbout, recordedCuts } from "./doubts.ts";
import { listPricing, type Run } from "./play.ts";
import { cliffPlayer } from "./player.ts";
import { type OnCliff, playBothWays } from "./rereads.ts";
import { asModel, type Script, scriptOf, type Shares } from "./script.ts";
import { type Passage, seenIn } from "./seen.ts";
import { sum, type Totals } from "./totals.ts";

export interface ReplayOptions {
  chosen: Partial<Settings>;
  /** The first is the one reported in full. Empty leaves it to each model's default. */
  thresholds: number[];
  compare: boolean;
  /** Stands in for the recorded model. */
  model: string | undefined;
  /** Also plays the usual thresholds, the default and the floor. Each takes as long as the rest. */
  inFull: boolean;
  /** Keeps what the model would have seen at each cliff. */
  keepText: boolean;
}

/** One conversation, with and without cliff. */
export interface Replayed extends Omit<Found, "transcript"> {
  model: string;
  /** With automatic timing, only the ceiling. */
  threshold: number;
  timing: EngineSettings["timing"];
  /** One for each model that was priced as another. */
  priceNotes: string[];
  unpricedModels: string[];
  steps: number;
  shares: Shares;
  /** The requests with recorded usage: how many, their tokens, and the plain estimate of those. */
  recorded: { requests: number; tokens: number; estimate: number };
  doubts: Doubt[];
  before: Run;
  after: Run;
  /** For each cliff of `after`; empty without `keepText`. */
  seen: Passage[][];
  /** With no threshold and no timing chosen. Played only with a sweep. */
  byDefault: Run | undefined;
  /** The least that any rule could cost. Only its bill means anything. Played only `inFull`. */
  floor: Run | undefined;
  /** By threshold; empty unless there is a list of them, or `inFull`. */
  sweep: Map<number, Run>;
  /** By name; empty without `compare`. */
  compared: Map<string, Run>;
}

/** Picks one of a conversation's runs. */
export type RunOf =
  | "before"
  | "after"
  | "byDefault"
  | "floor"
  | ((it: Replayed) => Run | undefined);

/** One run of each conversation, added up. */
export function totalOf(replayed: readonly Replayed[], runOf: RunOf): Totals {
  return sum(replayed.flatMap((it) => (typeof runOf === "string" ? it[runOf] : runOf(it)) ?? []));
}

/** Swept when the user gives no list, so that there is something to recommend. */
const USUAL_THRESHOLDS = [32_000, 64_000, 128_000, 200_000];
const UNCUT: Partial<Settings> = { timing: "size", threshold: Infinity };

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
  // Cutting sizes that were already cut would show a saving that nobody can have.
  const mayCut = recordedCuts(script) === 0;
  const runCliff = (changed: Partial<Settings>, of = script, onCliff?: OnCliff) => {
    const chosen = { ...settings, ...mayCut ? changed : UNCUT };
    const engine = { ...engineSettings(chosen), rule: of.settings };
    return playBothWays(of, (played) => cliffPlayer(played, engine), allowances, onCliff);
  };

  const before = await runCliff(UNCUT);
  const seen: Passage[][] = [];
  const after = await runCliff({}, script, (played, history) => {
    if (options.keepText) seen.push(seenIn(played, history, script));
  });
  const floor = options.inFull ? await playBothWays(script, floorPlayer, allowances) : undefined;
  const sweep = new Map<number, Run>();
  for (const threshold of thresholdsToSweep(options)) {
    sweep.set(threshold, await runCliff({ timing: "size", threshold }));
  }
  const isDefault = settings.threshold === undefined && settings.timing === undefined;
  const runDefault = () =>
    isDefault ? after : runCliff({ timing: undefined, threshold: undefined });
  const byDefault = sweep.size > 0 ? await runDefault() : undefined;

  const { workingWindow, stayBelow } = await describeModel(model);
  const threshold = thresholdFor(settings, { window: workingWindow, stayBelow });
  const compared = new Map<string, Run>();
  if (options.compare && mayCut) {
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
      .set("paper's rule", await runCliff({ timing: "size" }, paper))
      .set("cliff", after);
  }

  const recorded = { requests: 0, tokens: 0, estimate: 0 };
  for (const { usage, estimate, isCopy } of script.steps) {
    if (!usage?.input || isCopy) continue;
    recorded.requests++;
    recorded.tokens += usage.input;
    recorded.estimate += estimate;
  }
  return {
    ...origin,
    ...{ model, threshold, before, after, seen, byDefault, floor, sweep, compared, recorded },
    timing: engineSettings(settings).timing,
    ...await priceCaveatsOf(script),
    steps: script.steps.filter(({ replied, isCopy }) => replied && !isCopy).length,
    shares: script.shares,
    doubts: doubtsAbout(script, before.input),
  };
}

function thresholdsToSweep({ thresholds, inFull }: ReplayOptions): number[] {
  const isList = thresholds.length > 1;
  if (!isList && !inFull) return [];
  const swept = isList ? thresholds : [...USUAL_THRESHOLDS, ...thresholds];
  return [...new Set(swept)].sort((a, b) => a - b);
}

async function priceCaveatsOf(
  { steps }: Script,
): Promise<Pick<Replayed, "priceNotes" | "unpricedModels">> {
  const models = [...new Set(steps.map(({ model }) => model))];
  const prices = await Promise.all(models.map(listPricing()));
  return {
    priceNotes: (await Promise.all(models.map(priceNote))).filter((note) => note !== undefined),
    unpricedModels: models.filter((_, at) => !prices[at]),
  };
}
