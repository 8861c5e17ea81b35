// What a project's file does to the user's own settings. It may come from any cloned repository.

import { brief } from "../../base/terminal/format.ts";
import { LEAST_PROJECT_THRESHOLD, type Threshold, thresholdFor } from "../compaction/limit.ts";
import { chosenIn, type Layer } from "./layers.ts";
import type { ModelSettings } from "./models.ts";
import { engineSettings, withDefaults } from "./resolve.ts";
import { fileKey, type Settings } from "./table.ts";

/** The model is not known yet. On any other window, `thresholdFor` keeps the same bounds. */
const COMMON_WINDOWS = [200_000, 1_000_000];

/** The layers, less a project's threshold that would harm the user. */
export function withProjectVetted(layers: readonly Layer[]): Layer[] {
  const inForce = layers.find(({ values }) => values.threshold !== undefined);
  return layers.map((layer) =>
    layer === inForce && layer.isProject ? vetted(layer, ownSettings(layers)) : layer
  );
}

function vetted(project: Layer, own: Settings): Layer {
  const { threshold, ...rest } = project.values;
  if (threshold === undefined) return project;
  const harm = harmOf(threshold, own);
  if (!harm) {
    const withoutProject = { threshold: own.threshold, models: own.models };
    return { ...project, values: { ...project.values, withoutProject } };
  }
  const text = `the threshold of ${shown(threshold)} in ${project.sourceOf("threshold")} ` +
    `is not applied, because it is ${harm}`;
  const cure = "your own applies, unless you give another with --threshold";
  return { ...project, values: rest, refusal: { text, cure } };
}

/** A sentence that names the settings which a project's file changes, if it changes any. */
export function projectChanges(layers: readonly Layer[]): string | undefined {
  const project = layers.find(({ isProject }) => isProject);
  if (!project) return undefined;
  const before = withTiming(ownSettings(layers));
  const after = withTiming(withDefaults(chosenIn(layers)));
  const changes = (["threshold", "timing", "workingSet"] as const).flatMap((key) => {
    const [value, was] = [after[key], before[key]];
    const isChanged = value !== was || modelValues(after, key) !== modelValues(before, key);
    return isChanged && value !== undefined ? `${fileKey(key)} to ${shown(value)}` : [];
  });
  if (changes.length === 0) return undefined;
  return `${project.sourceOf("threshold")} changes ${changes.join(", ")}`;
}

function ownSettings(layers: readonly Layer[]): Settings {
  return withDefaults(chosenIn(layers.filter(({ isProject }) => !isProject)));
}

/** Why a project may not have this threshold, if it may not. */
function harmOf(threshold: Threshold, own: Settings): string | undefined {
  const tables: ModelSettings[] = [{}, ...own.models.map(({ values }) => values)];
  const cases = tables.flatMap((table) =>
    (table.window ? [table.window] : COMMON_WINDOWS).map((window) => ({
      window,
      limit: table.threshold ?? own.threshold,
    }))
  );
  for (const { window, limit } of cases) {
    const tokens = thresholdFor({ threshold }, { window });
    const ownTokens = thresholdFor({ threshold: limit, preset: own.preset }, { window });
    const where = ` on a window of ${brief(window)}`;
    const isShare = typeof threshold === "string";
    if (tokens < LEAST_PROJECT_THRESHOLD) {
      return `under ${brief(LEAST_PROJECT_THRESHOLD)}${isShare ? where : ""}`;
    }
    if (!own.strict || tokens <= ownTokens) continue;
    const dependsOnWindow = isShare || typeof limit !== "number";
    return `above your strict limit of ${brief(ownTokens)}${dependsOnWindow ? where : ""}`;
  }
}

/** A threshold changes the default timing too. */
function withTiming(settings: Settings): Settings {
  return { ...settings, timing: engineSettings(settings).timing };
}

/** A project's value also takes the place of those in the user's tables for models. */
function modelValues(settings: Settings, key: "threshold" | "timing" | "workingSet"): string {
  if (key === "workingSet") return "";
  return settings.models.map(({ values }) => values[key] ?? settings[key]).join();
}

const shown = (value: number | string) => typeof value === "number" ? brief(value) : value;
