import { fileURLToPath } from "node:url";
import { UserError } from "../../src/base/system/errors.ts";
import { output } from "../../src/base/system/processes.ts";
import { type Features, groupFeatures } from "../../src/commands/selector/features.ts";
import { type Forest, predict, type Tree } from "../../src/commands/selector/forest.ts";
import type { Group } from "./runs.ts";

/** A model, and LightGBM's own scores for some rows, with which ours have been checked. */
export interface Fitted {
  forest: Forest;
  samples: { features: Features; score: number }[];
}

const SAMPLES = 12;
const TOLERANCE = 1e-12;

/** Trains a model on each set of groups, with real LightGBM. */
export async function fit(python: string, trainingSets: readonly Group[][]): Promise<Fitted[]> {
  const features = Object.keys(groupFeatures([{}])[0] ?? {});
  const asList = (row: Features) => features.map((name) => row[name]);
  const jobs = trainingSets.map((groups) => {
    const rows = groups.flatMap(({ runs }) =>
      groupFeatures(runs.map(({ candidate }) => candidate))
    );
    const labels = groups.flatMap(({ runs }) => runs.map(({ passed }) => Number(passed)));
    // Patches lack what every training row has, so that path is checked too.
    const asPatches = groupFeatures(
      groups[0]?.runs.map(({ candidate: { code } }) => ({ code })) ?? [],
    );
    const spread = rows.filter((_, at) => at % Math.ceil(rows.length / SAMPLES) === 0);
    return { rows, labels, probes: [...spread, ...asPatches] };
  });
  const input = JSON.stringify(
    jobs.map(({ rows, labels, probes }) => ({
      rows: rows.map(asList),
      labels,
      probes: probes.map(asList),
    })),
  );
  const script = fileURLToPath(new URL("fit.py", import.meta.url));
  const results: { trees: Tree[]; scores: number[] }[] = JSON.parse(
    await output([python, script], {}, { input }),
  );
  return results.map(({ trees, scores }, job) => {
    const forest = { features, trees };
    const samples = (jobs[job]?.probes ?? []).map((features, at) => ({
      features,
      score: scores[at] ?? NaN,
    }));
    if (
      !samples.every(({ features, score }) =>
        Math.abs(predict(forest, features) - score) < TOLERANCE
      )
    ) {
      throw new UserError("our scores differ from LightGBM's");
    }
    return { forest, samples };
  });
}
