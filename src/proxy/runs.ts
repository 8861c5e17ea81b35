// Each live `cliff run` leaves a note of its address, so that `status` and `watch` can find it.

import { namesIn, readIfExists, remove, statePath, writeWhole } from "../system/paths.ts";
import { commandLineOf } from "../system/processes.ts";
import { object, string, tryParse } from "../wire/json.ts";

/** A proxy that `status` or `watch` may ask. */
export interface Target {
  label: string;
  origin: string;
}

/** Leaves the note, and gives the function that takes it away. Being unlisted fails no run. */
export function announce(origin: string, label: string): () => void {
  const path = statePath("runs", `${Deno.pid}-${new URL(origin).port}`);
  try {
    writeWhole(path, JSON.stringify({ origin, label } satisfies Target));
    return () => remove(path);
  } catch {
    return () => {};
  }
}

/** The runs whose processes are alive. Notes left by a `kill -9` are cleared away. */
export async function liveRuns(): Promise<Target[]> {
  const runs = [];
  for (const name of namesIn(statePath("runs"))) {
    const path = statePath("runs", name);
    const { origin, label } = object(tryParse(readIfExists(path) ?? ""));
    if (await commandLineOf(parseInt(name)) === "") remove(path);
    else if (URL.canParse(string(origin))) {
      runs.push({ origin: string(origin), label: string(label) });
    }
  }
  return runs;
}
