import { fileURLToPath } from "node:url";
import manifest from "../../deno.json" with { type: "json" };

/** This release. */
export const VERSION: string = manifest.version;

const file = () => Deno.build.standalone ? Deno.execPath() : fileURLToPath(Deno.mainModule);

function identity(): string | undefined {
  try {
    const { ino, mtime } = Deno.statSync(file());
    return `${ino} ${mtime?.getTime()}`;
  } catch {
    return undefined;
  }
}

const atStart = identity();

/** Whether the program on disk has been replaced since this process started. */
export function isStale(): boolean {
  return identity() !== atStart;
}
