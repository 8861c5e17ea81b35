// How often each selector picks a run that passed, on tasks that its model has never seen.

import { sha256 } from "../../src/base/wire/bytes.ts";
import { groupFeatures } from "../../src/commands/selector/features.ts";
import type { Forest } from "../../src/commands/selector/forest.ts";
import { scoreOf, type Selector } from "../../src/commands/selector/rank.ts";
import { fit } from "./lightgbm.ts";
import type { Group } from "./runs.ts";

const FOLDS = 10;
const RESAMPLES = 2000;
const GROUP_SIZES = [3, 5];
const BASELINE = "fewest-steps";

/** For one group: each way of picking, and its chance of picking a pass. */
type Rates = Map<string, number>;

const mean = (values: readonly number[]) => values.reduce((a, b) => a + b, 0) / values.length;

/** A Markdown table for each size of group. */
export async function evaluate(python: string, groups: readonly Group[]): Promise<string> {
  const tasks = [...new Set(groups.map(({ task }) => task))].sort();
  const agents = [...new Set(groups.map(({ agent }) => agent))];
  const foldOf = ({ task }: Group) => tasks.indexOf(task) % FOLDS;
  const modelsWithout = async (agent?: string) => {
    const sets = Array.from(
      { length: FOLDS },
      (_, fold) => groups.filter((it) => foldOf(it) !== fold && it.agent !== agent),
    );
    return (await fit(python, sets)).map(({ forest }) => forest);
  };
  const pooled = await modelsWithout();
  const crossed = new Map<string, Forest[]>();
  if (agents.length > 1) {
    for (const agent of agents) crossed.set(agent, await modelsWithout(agent));
  }

  const selectorsFor = (group: Group) => {
    const selectors = new Map<string, Selector>([[BASELINE, { name: BASELINE }], ["agreement", {
      name: "agreement",
    }]]);
    for (
      const [label, forests] of [["sgv", pooled], [
        "sgv, other agent",
        crossed.get(group.agent),
      ]] as const
    ) {
      const forest = forests?.[foldOf(group)];
      if (forest) selectors.set(label, { name: "sgv", forest });
    }
    return selectors;
  };
  return GROUP_SIZES.map((size) => {
    const rated = groups.filter(({ runs }) => runs.length >= size)
      .map((group) => ({ ...group, rates: ratesOf(group, size, selectorsFor(group)) }));
    const columns = [...agents.map((agent) => rated.filter((it) => it.agent === agent)), rated];
    const rows = [...rated[0]?.rates.keys() ?? []].map((label) => [
      label,
      ...columns.map((column) => interval(column, ({ rates }) => rates.get(label) ?? NaN)),
      label === BASELINE
        ? ""
        : interval(rated, ({ rates }) => (rates.get(label) ?? NaN) - (rates.get(BASELINE) ?? NaN)),
    ]);
    const heading = [`Best of ${size}`, ...agents, "All", `Against ${BASELINE}`];
    return [heading, heading.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join(
      "\n",
    );
  }).join("\n\n");
}

/** Averages over every subset of `size` runs. A tie counts as a pick at random among the tied. */
function ratesOf({ runs }: Group, size: number, selectors: Map<string, Selector>): Rates {
  const outcomes = subsets(runs, size).map((subset) => {
    const passes = subset.map(({ passed }) => Number(passed));
    const features = groupFeatures(subset.map(({ candidate }) => candidate));
    const picks = [...selectors].map(([label, selector]) => {
      const scores = features.map((row) => scoreOf(selector, row));
      return [label, mean(passes.filter((_, at) => scores[at] === Math.max(...scores)))] as const;
    });
    return new Map([["one run", mean(passes)], ...picks, ["oracle", Math.max(...passes)]]);
  });
  return new Map(
    [...outcomes[0]?.keys() ?? []].map((label) => [
      label,
      mean(outcomes.map((it) => it.get(label) ?? NaN)),
    ]),
  );
}

function subsets<T>(items: readonly T[], size: number): T[][] {
  if (size === 0) return [[]];
  return items.flatMap((item, at) =>
    subsets(items.slice(at + 1), size - 1).map((rest) => [item, ...rest])
  );
}

/** The mean as a percentage, with the 95% interval from a seeded bootstrap over tasks. */
function interval<T extends Group>(groups: readonly T[], valueOf: (group: T) => number): string {
  const byTask = [...Map.groupBy(groups, ({ task }) => task).values()].map((own) =>
    own.map(valueOf)
  );
  const draw = (resample: number, n: number) =>
    byTask[parseInt(sha256(`${resample} ${n}`).slice(0, 8), 16) % byTask.length] ?? [];
  const means = Array.from(
    { length: RESAMPLES },
    (_, resample) => mean(byTask.flatMap((_, n) => draw(resample, n))),
  )
    .sort((a, b) => a - b);
  const points = (share = NaN) => (100 * share).toFixed(1);
  const [low, high] = [0.025, 0.975].map((share) => points(means[Math.floor(share * RESAMPLES)]));
  return `${points(mean(byTask.flat()))} (${low} to ${high})`;
}
