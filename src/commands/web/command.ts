import process from "node:process";
import { createInterface } from "node:readline";
import { causeOf, UserError } from "../../base/system/errors.ts";
import { output } from "../../base/system/processes.ts";
import { Access } from "./access.ts";
import { openInBrowser } from "./opener.ts";
import { application } from "./server.ts";
import type { Sources } from "./sources.ts";

const STOP_SIGNALS: Deno.Signal[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Serves the page on loopback until a signal ends the process. Port 0 is any free one. */
export async function runWeb(sources: Sources, port: number, mayOpen: boolean): Promise<void> {
  // Exiting runs the `unload` listeners, which a signal alone would not.
  for (const signal of STOP_SIGNALS) Deno.addSignalListener(signal, () => Deno.exit(0));
  const access = new Access();
  const server = listen(application(sources, access).fetch, port);
  // A browser sends the fragment to no server, and leaves it out of referrers.
  const addressWith = (ticket: string) => `http://127.0.0.1:${server.addr.port}/#ticket=${ticket}`;
  const printAddress = () => console.log(addressWith(access.newTicket()));

  printAddress();
  const hasKeyboard = Deno.stdin.isTerminal() && await isInForeground();
  console.error(
    `That address works once. ${hasKeyboard ? "Enter prints another; " : ""}Ctrl-C stops.`,
  );
  if (hasKeyboard) {
    createInterface({ input: process.stdin, terminal: false }).on("line", printAddress);
  }
  if (mayOpen) {
    const used = Promise.withResolvers<void>();
    openInBrowser(addressWith(access.newTicket(used.resolve)), used.promise).catch((error) =>
      console.error(`cliff: cannot open a browser (${causeOf(error)}); open the address yourself`)
    );
  }
  await server.finished;
}

/** A background job that read the terminal would be stopped. */
async function isInForeground(): Promise<boolean> {
  const state = await output(["ps", "-o", "stat=", "-p", String(Deno.pid)]).catch(() => "");
  return state.includes("+");
}

function listen(answer: (request: Request) => Response | Promise<Response>, port: number) {
  try {
    return Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, (request) => answer(request));
  } catch (error) {
    throw new UserError(
      `cannot listen on port ${port}: ${causeOf(error)}; choose another with --listen`,
    );
  }
}
