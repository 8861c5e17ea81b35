import { printable } from "./printable.ts";

/** Progress on standard error: lines that are redrawn in place in a terminal, and absent elsewhere. */
export class StatusLines {
  readonly isLive = Deno.stderr.isTerminal() && Deno.env.get("TERM") !== "dumb";
  #shown: readonly string[] = [];

  /** Replaces the lines that are shown. */
  show(lines: readonly string[]): void {
    if (!this.isLive) return;
    const { columns, rows } = Deno.consoleSize();
    const erase = this.#shown.length > 0 ? `\x1b[${this.#shown.length}F\x1b[J` : "";
    this.#shown = lines.slice(0, (rows || 24) - 1);
    const text = this.#shown.map((line) => `${printable(line, (columns || 80) - 1)}\n`).join("");
    Deno.stderr.writeSync(new TextEncoder().encode(erase + text));
  }

  /** Prints a line that stays, above them. */
  say(line: string): void {
    const shown = this.#shown;
    this.show([]);
    console.error(printable(line));
    this.show(shown);
  }
}
