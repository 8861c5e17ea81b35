/** Control characters, line separators, and the marks that reverse the direction of text. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** Text from outside as one harmless line of at most `max` characters. */
export function printable(text: string, max = Infinity): string {
  const cut = text.length > max ? `${text.slice(0, max - 1)}…` : text;
  return cut.replace(UNPRINTABLE, "\ufffd").toWellFormed();
}

// deno-lint-ignore no-control-regex
const COLOUR_CODE = /\x1b\[[\d;:]*[mK]/g;

/** A program's output without the codes that colour it. */
export const withoutColours = (text: string): string => text.replace(COLOUR_CODE, "");

/** Text from outside for someone to read: harmless, but with its lines and tabs. */
export function legible(text: string): string {
  return withoutColours(text).replace(/\r\n?/g, "\n").replace(/[^\n\t]+/g, (run) => printable(run));
}

/** `printable` for a message whose line breaks are our own. */
export function printableLines(...lines: string[]): string {
  return lines.join("\n").split("\n").map((line) => printable(line)).join("\n");
}
