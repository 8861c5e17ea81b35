// Each live `cliff run` leaves a note of its address, so that `status` and `watch` can find it.

import { namesIn, readIfExists, remove, statePath, writeWhole } from "../../base/system/paths.ts";
import { commandLineOf } from "../../base/system/processes.ts";
import { publishSecret } from "../../base/system/secret.ts";
import { object, string, tryParse } from "../../base/wire/json.ts";

/** A proxy that `status` or `watch` may ask. */
export interface Target {
  label: string;
  origin: string;
  /** Where a run was started, and when, in epoch seconds. A 0.3 run does not say. */
  folder?: string;
  started?: number;
}

/** Leaves the note and the secret, and gives the function that takes them away. Being unlisted fails no run. */
export function announce(
  run: Target,
  secret: string,
  onFailure: (error: unknown) => void,
): () => void {
  const { origin } = run;
  const withdrawSecret = publishSecret(origin, secret, onFailure);
  const path = statePath("runs", `${Deno.pid}-${new URL(origin).port}`);
  try {
    writeWhole(path, JSON.stringify({ ...run, started: Date.now() / 1000 } satisfies Target));
    return () => {
      withdrawSecret();
      remove(path);
    };
  } catch (error) {
    onFailure(error);
    return withdrawSecret;
  }
}

/** The runs whose processes are alive. Notes left by a `kill -9` are cleared away. */
export async function liveRuns(): Promise<Target[]> {
  const runs = [];
  for (const name of namesIn(statePath("runs"))) {
    const path = statePath("runs", name);
    const { origin, label, folder, started } = object(tryParse(readIfExists(path) ?? ""));
    if (await commandLineOf(parseInt(name)) === "") remove(path);
    else if (URL.canParse(string(origin))) {
      runs.push({
        origin: string(origin),
        label: string(label),
        folder: string(folder) || undefined,
        started: Number(started) || undefined,
      });
    }
  }
  return runs;
}
