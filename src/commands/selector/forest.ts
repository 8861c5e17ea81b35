// Evaluates the trees that LightGBM trained.

import { causeOf, UserError } from "../../base/system/errors.ts";
import { readIfExists } from "../../base/system/paths.ts";
import { object, tryParse } from "../../base/wire/json.ts";
import { type Features, groupFeatures } from "./features.ts";

/** A leaf's value, or a split. `missingGoesLeft` is 1 or 0. */
export type Tree = number | [
  feature: number,
  threshold: number,
  missingGoesLeft: number,
  left: Tree,
  right: Tree,
];

/** A binary classifier, as `deno task train` writes it. */
export interface Forest {
  features: string[];
  trees: Tree[];
}

/** The probability that an attempt passes. */
export function predict({ features, trees }: Forest, row: Features): number {
  const values = features.map((name) => row[name] ?? NaN);
  let logOdds = 0;
  for (let node of trees) {
    while (typeof node !== "number") {
      const value = values[node[0]] ?? NaN;
      node = (Number.isNaN(value) ? node[2] === 1 : value <= node[1]) ? node[3] : node[4];
    }
    logOdds += node;
  }
  return 1 / (1 + Math.exp(-logOdds));
}

/** The model in a file, or the one that cliff ships with. */
export async function loadForest(path?: string): Promise<Forest> {
  if (path === undefined) {
    return (await import("./model.json", { with: { type: "json" } })).default as unknown as Forest;
  }
  try {
    const text = readIfExists(path);
    if (text === undefined) throw new Error("no such file");
    return checked(object(tryParse(text)));
  } catch (error) {
    throw new UserError(`--selector-model: ${path}: ${causeOf(error)}`, 2);
  }
}

function checked({ features, trees }: Record<string, unknown>): Forest {
  const notAModel = new Error("expected a model written by `deno task train`");
  if (!Array.isArray(features) || !Array.isArray(trees)) throw notAModel;
  const isTree = (node: unknown): boolean =>
    typeof node === "number" || (Array.isArray(node) && node[0] in features &&
      typeof node[1] === "number" && isTree(node[3]) && isTree(node[4]));
  if (!trees.every(isTree)) throw notAModel;
  const unknown = features.find((name) => !(name in (groupFeatures([{}])[0] ?? {})));
  if (unknown !== undefined) {
    throw new Error(`it uses the feature ${unknown}, which this cliff lacks`);
  }
  return { features, trees };
}
