import { dirname, join } from "node:path";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { readIfExists, statOf } from "../../base/system/paths.ts";
import { isObject, type JsonObject, object } from "../../base/wire/json.ts";

/**
 * An agent's settings; none if the file is missing or empty. One that cannot be parsed stops the
 * launch: it may name the provider that the agent's key belongs to.
 */
export async function readConfig(path: string): Promise<JsonObject> {
  let text;
  try {
    text = readIfExists(path);
  } catch (error) {
    throw new UserError(`cannot read ${path}: ${causeOf(error)}`);
  }
  return await parseConfig(text ?? "", path);
}

/** Settings in TOML if `source` ends in `.toml`, else in JSON with comments. */
export async function parseConfig(text: string, source: string): Promise<JsonObject> {
  if (text.trim() === "") return {};
  // Only the line is named: a parser's own message quotes the file, which may hold a key.
  const broken = (line: unknown) =>
    new UserError(`cannot tell which provider ${source} selects: it has an error in line ${line}`);
  if (source.endsWith(".toml")) {
    const { parse } = await import("smol-toml");
    try {
      return parse(text, { integersAsBigInt: "asNeeded" });
    } catch (error) {
      throw broken(object(error).line);
    }
  }
  const { parse } = await import("jsonc-parser");
  const errors: Parameters<typeof parse>[1] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw broken(text.slice(0, errors[0].offset).split("\n").length);
  return object(value);
}

/** Layers of settings as one; a later layer wins. */
export function merged(...layers: JsonObject[]): JsonObject {
  const result: JsonObject = Object.create(null);
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    result[key] = isObject(value) ? merged(object(result[key]), value) : value;
  }
  return result;
}

/** A folder and those above it up to its repository's root, outermost first. */
export function projectFolders(folder: string): string[] {
  const parent = dirname(folder);
  const isTop = parent === folder || statOf(join(folder, ".git")) !== undefined;
  return isTop ? [folder] : [...projectFolders(parent), folder];
}
