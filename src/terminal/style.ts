import picocolors from "picocolors";

/** Colours for standard output: none in a pipe, on a dumb terminal or under `NO_COLOR`. */
export const style: ReturnType<typeof picocolors.createColors> = picocolors.createColors(
  Deno.stdout.isTerminal() && !Deno.noColor && Deno.env.get("TERM") !== "dumb",
);

/** The terminal's size, or a conventional one in a pipe. */
export function screenSize(): { columns: number; rows: number } {
  const size = Deno.stdout.isTerminal() ? Deno.consoleSize() : undefined;
  return { columns: size?.columns || 80, rows: size?.rows || 24 };
}
