// The user's settings file and a project's: where they are, and what each may set.

import { dirname, join, resolve } from "node:path";
import { statOf, xdg } from "../../base/system/paths.ts";
import type { DeclaredPrices } from "../models/catalogue.ts";
import { IN_MEMORY } from "../store/database.ts";
import type { Layer } from "./layers.ts";
import { type ModelTable, settingsOfModel } from "./models.ts";
import { fileKey, type Setting, SETTING_LIST, SETTINGS } from "./table.ts";
import { readToml, type Table } from "./toml.ts";
import { count, price } from "./values.ts";

const PROJECT_FILE = ".cliff.toml";
/** A cloned repository must not move keys, or drop the user's rules from a summary. */
const PROJECT_KEYS = ["threshold", "timing", "working-set"];
const MODEL_KEYS = ["threshold", "timing", "window", "prices"];
const PRICE_KEYS = ["input", "output", "cache-read", "cache-write", "cache-write-1h"];
const SETTING_KEYS = SETTING_LIST.map(([key]) => fileKey(key));

export function userFilePath(): string {
  return xdg("XDG_CONFIG_HOME", ".config", "cliff", "config.toml");
}

/** The files that exist, strongest first. A project's counts only if its `folder` is given. */
export async function fileLayers(folder?: string): Promise<Layer[]> {
  const projectPath = folder && projectFileFor(folder);
  const project = projectPath && await readToml(projectPath);
  const user = await readToml(userFilePath());
  return [...project ? [projectLayer(project)] : [], ...user ? [userLayer(user)] : []];
}

/** Tells the catalogue the windows and prices that the files give, if they give any. */
export async function declareModelsIn(files: readonly Layer[]): Promise<void> {
  const tables = files.flatMap(({ values }) => values.models ?? []);
  if (tables.length === 0) return;
  const { declareModels } = await import("../models/catalogue.ts");
  declareModels((model) => settingsOfModel(tables, model));
}

/** The nearest on the way up to the repository's root; outside a repository, the folder's own. */
function projectFileFor(folder: string): string | undefined {
  const folders = [folder];
  for (let at = folder; at !== dirname(at); at = dirname(at)) folders.push(dirname(at));
  const root = folders.findIndex((at) => statOf(join(at, ".git")));
  return folders.slice(0, Math.max(root, 0) + 1).map((at) => join(at, PROJECT_FILE))
    .find((path) => statOf(path));
}

function projectLayer(file: Table): Layer {
  const forbidden = file.keys.find((key) =>
    !PROJECT_KEYS.includes(key) && [...SETTING_KEYS, "models"].includes(key)
  );
  if (forbidden) {
    throw file.error(
      forbidden,
      `a project may set only ${PROJECT_KEYS.join(", ")}; this one belongs in ${userFilePath()}`,
    );
  }
  file.allowOnly(PROJECT_KEYS);
  return { values: settingsIn(file), isFile: true, isProject: true, sourceOf: () => file.path };
}

function userLayer(file: Table): Layer {
  file.allowOnly([...SETTING_KEYS, "models"]);
  const tables = file.table("models");
  const models = tables.keys.map((pattern) => modelTable(pattern, tables.table(pattern)));
  return { values: { ...settingsIn(file), models }, isFile: true, sourceOf: () => file.path };
}

function settingsIn(file: Table): Layer["values"] {
  const entries = SETTING_LIST.map(([key, setting]) => [key, valueOf(file, fileKey(key), setting)]);
  return withoutUnset(Object.fromEntries(entries));
}

function valueOf(file: Table, key: string, setting: Setting<unknown>): unknown {
  const { type, flag = "" } = setting;
  if (/<(?:file|folder)>/.test(flag)) {
    // The service starts in another folder than the shell's, and must find the same place.
    const besideFile = (text: string) =>
      text === IN_MEMORY || /^(?:~|$)/.test(text) ? text : resolve(dirname(file.path), text);
    return file.value(key, { ...type, parse: (text) => type.parse(besideFile(text)) });
  }
  const value = file.value(key, type);
  // `true` means that the flag is given, and a bare flag sets the opposite of the default.
  return typeof value === "boolean" ? value !== setting.default : value;
}

function modelTable(pattern: string, table: Table): ModelTable {
  table.allowOnly(MODEL_KEYS);
  const values = {
    threshold: table.value("threshold", SETTINGS.threshold.type),
    timing: table.value("timing", SETTINGS.timing.type),
    window: table.value("window", count(1)),
    prices: table.keys.includes("prices") ? pricesIn(table.table("prices")) : undefined,
  };
  return { pattern, values: withoutUnset(values) };
}

function pricesIn(table: Table): DeclaredPrices {
  table.allowOnly(PRICE_KEYS);
  const missing = ["input", "output"].find((key) => !table.keys.includes(key));
  if (missing) throw table.error(missing, `missing; expected ${price.expected}`);
  return Object.fromEntries(table.keys.map((key) => [key, table.value(key, price)]));
}

function withoutUnset<T extends object>(values: T): Partial<T> {
  const set = Object.entries(values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(set) as Partial<T>;
}
