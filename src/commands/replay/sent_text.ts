// Looks for a text in a request, allowing for the ways in which a request may quote it.

import type { Mark } from "../../agents/shared/marks.ts";
import { stringsIn } from "./message_text.ts";

/** A shorter text, such as "yes", turns up by chance inside others. */
const DISTINCTIVE_CHARS = 40;

/** All the text in some messages, ready to be searched. */
export class SentText {
  readonly #text: string;

  /** `values` are messages in any dialect, or bare texts. */
  constructor(values: readonly unknown[]) {
    this.#text = `\n${unquoted(values.flatMap(stringsIn).join("\n"))}\n`;
  }

  /** Whether it holds a mark's content, as it was written or as a JSON string. */
  has(content: Mark["content"]): boolean {
    if (typeof content !== "string") {
      return this.#hasOnOneLine(content) || this.#hasOnOneLine(content.map(escaped));
    }
    const text = content.trim();
    return this.#hasText(unquoted(text)) || this.#hasText(escaped(text));
  }

  #hasText(wanted: string): boolean {
    for (let at = -1; (at = this.#text.indexOf(wanted, at + 1)) >= 0;) {
      if (wanted.length >= DISTINCTIVE_CHARS) return true;
      // It must fill what is left of a line after a label, or a tag, or a JSON string.
      const opens = /(?:[\n>"]|[\]:] )$/.test(this.#text.slice(Math.max(0, at - 2), at));
      const end = at + wanted.length;
      const closes = /^(?:[ \t]*[\r\n]|[<"]|\. )/.test(this.#text.slice(end, end + 8));
      if (opens && closes) return true;
    }
    return false;
  }

  #hasOnOneLine(fields: readonly string[]): boolean {
    const text = this.#text;
    const longest = fields.reduce((a, b) => b.length > a.length ? b : a, "");
    for (let end = 0, at; end < text.length - 1 && (at = text.indexOf(longest, end)) >= 0;) {
      end = text.indexOf("\n", at + Math.max(1, longest.length));
      const line = text.slice(text.lastIndexOf("\n", at), end);
      let from = 0;
      const follows = (field: string) => {
        const found = line.indexOf(field, from);
        from = found + field.length;
        return found >= 0;
      };
      if (fields.every(follows)) return true;
      if (end < 0) break;
    }
    return false;
  }
}

/** A summary puts "> " before lines, and "&lt;" in tags, that could pass for something else. */
function unquoted(text: string): string {
  return text.toWellFormed().replace(/^(?:> ?)+/gm, "").replaceAll("&lt;", "<");
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
