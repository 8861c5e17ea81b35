import { spawn } from "node:child_process";
import { once } from "node:events";
import { html } from "hono/html";
import { remove, statePath, writeWhole } from "../../base/system/paths.ts";

/**
 * Opens `address` in the user's browser. Any local user can read a command line, so the opener is
 * given only a private file that redirects. The file goes once the address has been `used`.
 */
export async function openInBrowser(address: string, used: Promise<void>): Promise<void> {
  const file = statePath(`web-${Deno.pid}.html`);
  // deno-fmt-ignore
  writeWhole(file, String(await html`<!doctype html>
<meta http-equiv="refresh" content="0;url=${address}"><a href="${address}">Open cliff</a>`));
  addEventListener("unload", () => remove(file));
  used.then(() => remove(file));

  const opener = Deno.build.os === "darwin" ? "open" : "xdg-open";
  // Detached, or Ctrl-C here would close a browser that it had started.
  const child = spawn(opener, [file], { detached: true, stdio: "ignore" });
  const [code] = await once(child, "exit");
  if (code !== 0) throw new Error(`${opener} failed`);
}
