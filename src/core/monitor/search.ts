// Searching a conversation's text, in the same way in the proxy, the terminal and the page.

import { withoutColours } from "../../base/terminal/printable.ts";
import { clip } from "../compaction/text.ts";
import type { Item } from "../engine/contents.ts";

const SNIPPET_CHARS = 160;
/** How much of a snippet comes before the match that was searched for. */
const LEAD_CHARS = 40;

/** The text itself, in any case. Its one group makes `split` keep the matches. */
export const patternFor = (query: string): RegExp => new RegExp(`(${RegExp.escape(query)})`, "i");

/** An item as a person would read it, and so search for it. */
export const readable = (item: Item): string => withoutColours(item.arguments ?? item.text);

/** One line from around the first match, or else from the start. It opens with a whole word if it can. */
export function around(text: string, wanted: RegExp): string {
  const match = text.search(wanted);
  const earliest = Math.max(0, match - LEAD_CHARS);
  const toNextWord = earliest > 0 ? text.slice(earliest - 1, match).search(/\s/) : 0;
  const start = earliest + Math.max(0, toNextWord);
  const line = text.slice(start, start + 4 * SNIPPET_CHARS).replace(/\s+/g, " ").trim();
  return clip(start > 0 ? `…${line}` : line, SNIPPET_CHARS).toWellFormed();
}
