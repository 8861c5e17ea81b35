// A fork's log repeats the requests of the session that it came from, or else points to that log.

import { basename, dirname } from "node:path";
import { JSON_LINES, type Transcript } from "../../agents/shared/transcript.ts";
import { statOf } from "../../base/system/paths.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import { LOGS } from "./mod.ts";
import { RecordReader } from "./records.ts";
import { unpacked } from "./unpack.ts";

/** The requests that have been counted, in all the files so far. */
export class CountedRequests {
  #keys = new Set<string>();

  /** Marks the requests that an earlier conversation had. False if that leaves it none of its own. */
  admit({ steps }: Transcript): boolean {
    const own = [];
    for (const step of steps) {
      // Some gateways number their replies from the start in every session.
      const detail = step.usage?.input || step.time;
      if (!step.id || !detail || step.isCopy) continue;
      const key = `${step.id} ${detail}`;
      if (this.#keys.has(key)) step.isCopy = true;
      else own.push(key);
    }
    for (const key of own) this.#keys.add(key);
    return steps.some(({ isCopy }) => !isCopy);
  }
}

/** Finds the logs that forks point to. */
export class Ancestry {
  #listings = new Map<string, string[]>();

  /** They are looked for among `paths`, beside the fork, and in its agent's folders. */
  constructor(
    private readonly paths: readonly string[],
    private readonly filesIn: (folder: string) => string[],
  ) {}

  /** The lines of other logs that come before this one's first. `miss` is told of a lost log. */
  async *linesBefore(
    path: string,
    miss: (id: string) => void,
    descendants: readonly string[] = [],
  ): AsyncGenerator<JsonObject> {
    const first = await firstLineOf(path);
    const format = LOGS.find((log) => first && log.recognises(first));
    const base = first && format?.baseOf?.(first);
    if (!base) return;
    const lineage = [...descendants, path];
    const folders = [dirname(path), ...format?.folders?.().map(({ path }) => path) ?? []];
    const parent = this.#find(base.id, folders, lineage);
    if (!parent) return miss(base.id);
    yield* this.linesBefore(parent, miss, lineage);
    for await (const line of linesOf(parent)) {
      if (!base.includes(line)) return;
      yield line;
    }
  }

  #find(id: string, folders: readonly string[], lineage: readonly string[]): string | undefined {
    const isIt = (path: string) =>
      basename(path).replace(JSON_LINES, "").endsWith(id) && !lineage.includes(path);
    return this.paths.find(isIt) ??
      folders.values().flatMap((it) => this.#listings.getOrInsertComputed(it, this.filesIn))
        .find(isIt);
  }
}

async function firstLineOf(path: string): Promise<JsonObject | undefined> {
  // A pipe can be read only once.
  if (!JSON_LINES.test(path) || !statOf(path)?.isFile) return undefined;
  for await (const line of linesOf(path)) return line;
}

async function* linesOf(path: string): AsyncGenerator<JsonObject> {
  const records = new RecordReader();
  for await (const chunk of unpacked(path)) yield* records.add(chunk);
  yield* records.end();
}
