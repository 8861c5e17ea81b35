import { join } from "node:path";
import { causeOf, UserError } from "../../base/system/errors.ts";
import type { Omissions } from "./omissions.ts";

/** Private files that last as long as one command. */
export class TempFiles {
  #parent = Deno.env.get("TMPDIR") || "/tmp";
  #folder: string | undefined;

  constructor(private readonly omissions: Omissions) {}

  /** Writes a file that routing needs, and gives its path. */
  required(name: string, text: string): string {
    try {
      return this.#write(name, text);
    } catch (error) {
      throw new UserError(
        `routing this agent needs a temporary file, but cliff cannot write in ${this.#parent}: ` +
          `${causeOf(error)}; set TMPDIR to a folder that it can write in`,
      );
    }
  }

  /** Writes the file of an optional extra, and gives its path; undefined if it cannot be written. */
  optional(extra: string, name: string, text: string): string | undefined {
    try {
      return this.#write(name, text);
    } catch (error) {
      this.omissions.add(extra, this.#parent, error);
      return undefined;
    }
  }

  async remove(): Promise<void> {
    if (this.#folder) await Deno.remove(this.#folder, { recursive: true }).catch(() => {});
  }

  #write(name: string, text: string): string {
    // A full path, since the agent may change its folder.
    this.#folder ??= Deno.makeTempDirSync({
      dir: Deno.realPathSync(this.#parent),
      prefix: "cliff-",
    });
    const path = join(this.#folder, name);
    Deno.writeTextFileSync(path, text, { mode: 0o600 });
    return path;
  }
}
