import { styleText } from "node:util";

const hasColour = Deno.stdout.isTerminal() && !Deno.noColor && Deno.env.get("TERM") !== "dumb";

/** `styleText`'s own check of the stream would let `FORCE_COLOR` put colours in a pipe. */
const styled = (format: Parameters<typeof styleText>[0]) => (text: string): string =>
  hasColour ? styleText(format, text, { validateStream: false }) : text;

/** Colours for standard output: none in a pipe, on a dumb terminal or under `NO_COLOR`. */
export const style = {
  bold: styled("bold"),
  dim: styled("dim"),
  cyan: styled("cyan"),
  green: styled("green"),
  red: styled("red"),
  yellow: styled("yellow"),
};

/** The terminal's size, or a conventional one in a pipe. */
export function screenSize(): { columns: number; rows: number } {
  const size = Deno.stdout.isTerminal() ? Deno.consoleSize() : undefined;
  return { columns: size?.columns || 80, rows: size?.rows || 24 };
}
