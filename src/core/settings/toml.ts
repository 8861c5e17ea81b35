// A TOML file as tables of typed values, with errors that name the file and the key.

import { causeOf, UsageError } from "../../base/system/errors.ts";
import { readIfExists, statOf } from "../../base/system/paths.ts";
import { printable } from "../../base/terminal/printable.ts";
import { isObject, type JsonObject, object } from "../../base/wire/json.ts";
import { parseValue, type ValueType } from "./values.ts";

/** One table of a file. */
export class Table {
  constructor(
    readonly path: string,
    private readonly entries: JsonObject,
    /** The keys that lead to it, each with its dot. */
    private readonly prefix = "",
  ) {}

  get keys(): string[] {
    return Object.keys(this.entries);
  }

  /** Throws if it has any other key. */
  allowOnly(known: readonly string[]): void {
    const unknown = this.keys.find((key) => !known.includes(key));
    if (unknown === undefined) return;
    throw this.error(unknown, `unknown key; the nearest is "${nearest(unknown, known)}"`);
  }

  /** A value, read as the text of a flag would be; undefined if the key is absent. */
  value<T>(key: string, type: ValueType<T>): T | undefined {
    const found = this.entries[key];
    if (found === undefined) return undefined;
    const isText = (item: unknown) => typeof item === "string";
    if (typeof found === "object" && !(Array.isArray(found) && found.every(isText))) {
      throw this.error(key, `expected ${type.expected}`);
    }
    return parseValue(type, String(found), this.placeOf(key));
  }

  /** The table under a key; an empty one if the key is absent. */
  table(key: string): Table {
    const found = this.entries[key] ?? {};
    if (!isObject(found)) throw this.error(key, "expected a table");
    return new Table(this.path, found, `${this.prefix}${quoted(key)}.`);
  }

  placeOf(key: string): string {
    return `${this.path}: ${this.prefix}${quoted(key)}`;
  }

  error(key: string, problem: string): UsageError {
    return new UsageError(`${this.placeOf(key)}: ${problem}`);
  }
}

/** The file's top table, or undefined if there is no file. Only then is the parser loaded. */
export async function readToml(path: string): Promise<Table | undefined> {
  const text = textOf(path);
  if (text === undefined) return undefined;
  if (text.includes("\0")) throw new UsageError(`${path} is not in UTF-8; save it as that`);
  const { parse } = await import("smol-toml");
  try {
    return new Table(path, parse(text));
  } catch (error) {
    // The rest of the parser's message quotes the file, which may hold a credential.
    const reason = causeOf(error).split("\n")[0]?.replace(/^Invalid TOML document: /, "");
    throw new UsageError(
      `${path}, line ${object(error).line}: not valid TOML (${reason}); ` +
        'note that text such as "128k" or "50%" needs its quotes',
    );
  }
}

function textOf(path: string): string | undefined {
  // A repository could link its file to a device that never ends.
  if (statOf(path)?.isFile === false) throw new UsageError(`${path} is not a file`);
  try {
    return readIfExists(path);
  } catch (error) {
    throw new UsageError(`cannot read ${path}: ${causeOf(error)}`);
  }
}

function quoted(key: string): string {
  return /^[\w-]+$/.test(key) ? key : `"${printable(key, 100)}"`;
}

/** The word that shares the largest part of its pairs of letters with `typed`. */
function nearest(typed: string, words: readonly string[]): string | undefined {
  const pairsIn = (word: string) => {
    const letters = `^${word.toLowerCase().replace(/[-_]/g, "")}$`;
    return new Set(Array.from(letters.slice(1), (_, at) => letters.slice(at, at + 2)));
  };
  const wanted = pairsIn(typed);
  const likeness = (word: string) =>
    pairsIn(word).intersection(wanted).size / pairsIn(word).union(wanted).size;
  return words.toSorted((a, b) => likeness(b) - likeness(a))[0];
}
