// Each proxy has a secret of its own, in a file that only its owner can read. One that was shared
// would be given away to whoever took over a port.

import { namesIn, readIfExists, remove, statePath, writeWhole } from "./paths.ts";
import { isAlive, isSuspended } from "./processes.ts";

const PREFIX = "secret-";

export function newSecret(): string {
  return crypto.getRandomValues(new Uint8Array(32)).toHex();
}

/** Writes the file for the proxy at `origin`, and gives the function that takes it away. */
export function publishSecret(
  origin: string,
  secret: string,
  onFailure: (error: unknown) => void,
): () => void {
  const path = statePath(PREFIX + new URL(origin).port);
  try {
    // A `kill -9` leaves its file behind.
    for (const name of namesIn(statePath()).filter((name) => name.startsWith(PREFIX))) {
      if (!secretIn(statePath(name))) remove(statePath(name));
    }
    writeWhole(path, `${secret}\n${Deno.pid}\n`);
    return () => secretIn(path) === secret ? remove(path) : undefined;
  } catch (error) {
    // Nobody can look at its conversations then, which fails no request.
    onFailure(error);
    return () => {};
  }
}

/** The secret of this user's proxy at `origin`, if one is running there. */
export function secretFor(origin: string): string | undefined {
  return secretIn(statePath(PREFIX + new URL(origin).port));
}

/** Whether this user's proxy at `origin` is suspended. It would take a connection, and never answer. */
export async function isSuspendedAt(origin: string): Promise<boolean> {
  const [, pid] = readIfExists(statePath(PREFIX + new URL(origin).port))?.split("\n") ?? [];
  return isAlive(Number(pid)) && await isSuspended(Number(pid));
}

function secretIn(path: string): string | undefined {
  const [secret, pid] = readIfExists(path)?.split("\n") ?? [];
  return isAlive(Number(pid)) ? secret : undefined;
}
