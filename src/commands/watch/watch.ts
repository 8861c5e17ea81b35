import { writeFileSync } from "node:fs";
import { UserError } from "../../base/system/errors.ts";
import { screenSize } from "../../base/terminal/style.ts";
import { probe } from "../../core/server/probe.ts";
import type { Target } from "../../core/server/run_notes.ts";
import { Board } from "./board.ts";
import { follow } from "./follow.ts";
import { view } from "./view.ts";

/** The alternate screen, with the cursor hidden and lines not wrapping; and the way back. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?1049l";
/** q, Ctrl-C and Ctrl-D. */
const QUIT_KEYS = [0x71, 0x03, 0x04];
const FRAME_MS = 100;

/** Shows the proxies that `find` gives until the user quits: as a screen, or as lines in a pipe. */
export async function watchLive(find: () => Promise<Target[]>): Promise<void> {
  const targets = await find();
  const board = new Board();
  const quit = Promise.withResolvers<void>();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    Deno.addSignalListener(signal, quit.resolve);
  }
  const write = (text: string) => {
    try {
      writeFileSync(1, text);
    } catch {
      // The reader of the pipe has had enough.
      quit.resolve();
    }
  };

  if (!Deno.stdout.isTerminal() || Deno.env.get("TERM") === "dumb") {
    if (!(await Promise.all(targets.map(({ origin }) => probe(origin)))).some(Boolean)) {
      throw new UserError(`no proxy answers at ${targets[0]?.origin}`);
    }
    const following = follow(find, (happening) => {
      const note = board.add(happening);
      if (note) write(`${note.text}\n`);
    });
    return await Promise.race([quit.promise, following]);
  }

  let [shown, changed, drawnAt] = ["", true, 0];
  Deno.addSignalListener("SIGWINCH", () => [shown, changed] = ["", true]);
  const frames = setInterval(() => {
    // With nothing new, only the idle times move.
    if (!changed && Date.now() - drawnAt < 1000) return;
    const { columns, rows } = screenSize();
    const lines = view(board, columns, rows);
    const frame = Array.from({ length: rows }, (_, row) => `\x1b[2K${lines[row] ?? ""}`).join(
      "\r\n",
    );
    if (frame !== shown) write(`\x1b[H${frame}`);
    [shown, changed, drawnAt] = [frame, false, Date.now()];
  }, FRAME_MS);
  const hasKeyboard = Deno.stdin.isTerminal();
  try {
    write(ENTER);
    if (hasKeyboard) untilQuitKey().then(quit.resolve, quit.resolve);
    const following = follow(find, (happening) => {
      board.add(happening);
      changed = true;
    });
    await Promise.race([quit.promise, following]);
  } finally {
    clearInterval(frames);
    write(LEAVE);
    if (hasKeyboard) Deno.stdin.setRaw(false);
  }
}

async function untilQuitKey(): Promise<void> {
  Deno.stdin.setRaw(true);
  for await (const keys of Deno.stdin.readable.values({ preventCancel: true })) {
    if (keys.some((key) => QUIT_KEYS.includes(key))) return;
  }
}
