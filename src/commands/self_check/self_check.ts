// What `install.sh` asks of a new program before it replaces the old one. A build can go wrong in
// ways that `--version` never meets, so this uses each part that is loaded late or embedded.

import { TIMED_OUT, within } from "../../base/system/deadline.ts";
import { causeOf } from "../../base/system/errors.ts";
import { remove } from "../../base/system/paths.ts";

const PART_SECONDS = 60;

/** In order: a conversation needs the price list, and the store is checked by what that left. */
const PARTS = {
  "the price list": async () => await (await import("./proxy_parts.ts")).priceList(),
  "a conversation": async () => await (await import("./proxy_parts.ts")).conversation(),
  "the store": async () => await (await import("./proxy_parts.ts")).store(),
  "the recall tool": async () => await (await import("./proxy_parts.ts")).recall(),
  "AWS's libraries": async () => await (await import("./proxy_parts.ts")).aws(),
  "the page's assets": async () => await (await import("./page.ts")).page(),
};

/** Whether every part works. It says a line for each, and stops at the first that does not. */
export async function selfCheck(say: (line: string) => void): Promise<boolean> {
  const folder = await Deno.makeTempDir({ prefix: "cliff-check-" });
  try {
    leaveUsersEnvironment(folder);
    for (const [name, check] of Object.entries(PARTS)) {
      const problem = await problemWith(check);
      say(problem === undefined ? `ok      ${name}` : `failed  ${name}: ${problem}`);
      if (problem !== undefined) return false;
    }
    return true;
  } finally {
    remove(folder);
  }
}

/** From here on, no setting, key or forward proxy of the user's can be found. */
function leaveUsersEnvironment(folder: string): void {
  for (const name of Object.keys(Deno.env.toObject())) Deno.env.delete(name);
  Deno.env.set("HOME", folder);
  Deno.env.set("AWS_EC2_METADATA_DISABLED", "true");
  Deno.chdir(folder);
}

async function problemWith(check: () => Promise<void>): Promise<string | undefined> {
  try {
    const result = await within(PART_SECONDS * 1000, check());
    return result === TIMED_OUT ? `it did not finish in ${PART_SECONDS} seconds` : undefined;
  } catch (error) {
    return causeOf(error);
  }
}
