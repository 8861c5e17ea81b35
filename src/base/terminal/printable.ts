/** Control characters, line separators, and the marks that reverse the direction of text. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** Text from outside as one harmless line of at most `max` characters. */
export function printable(text: string, max = Infinity): string {
  const cut = text.length > max ? `${text.slice(0, max - 1)}…` : text;
  return cut.replace(UNPRINTABLE, "\ufffd").toWellFormed();
}

/** The same for a message whose line breaks are our own. */
export function printableLines(...lines: string[]): string {
  return lines.join("\n").split("\n").map((line) => printable(line)).join("\n");
}
