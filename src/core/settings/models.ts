// Settings for some models only: the `[models."pattern"]` tables of the user's file.

import type { Threshold } from "../compaction/limit.ts";
import type { Declared } from "../models/catalogue.ts";
import { plainName } from "../models/names.ts";

/** What a table may set. */
export interface ModelSettings extends Declared {
  threshold?: Threshold;
  timing?: "auto" | "size";
}

export interface ModelTable {
  /** A model's name, in which `*` stands for any text. */
  pattern: string;
  values: ModelSettings;
}

/** A client chooses the name, so the work of matching it is bounded. */
const LONGEST_NAME = 200;

/** What the tables say of a model. Where several set one key, the longest pattern wins. */
export function settingsOfModel(tables: readonly ModelTable[], model: string): ModelSettings {
  const name = model.slice(0, LONGEST_NAME);
  const matching = tables.filter(({ pattern }) => matches(pattern, name))
    .sort((a, b) => lettersIn(a.pattern) - lettersIn(b.pattern));
  return Object.assign({}, ...matching.map(({ values }) => values));
}

/** The plain name counts too, so that one pattern serves behind a gateway or a cloud. */
function matches(pattern: string, model: string): boolean {
  const source = pattern.split(/\*+/).map((part) => RegExp.escape(part)).join(".*");
  const whole = new RegExp(`^${source}$`, "i");
  return whole.test(model) || whole.test(plainName(model));
}

const lettersIn = (pattern: string) => pattern.replaceAll("*", "").length;
