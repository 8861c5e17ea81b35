// "Does the model still have this?", for `show --find` and for the page.

import { printable } from "../../base/terminal/printable.ts";
import { style } from "../../base/terminal/style.ts";
import {
  type Contents,
  type ConversationDetail,
  type ConversationRow,
  EVICTED,
  type ListedItem,
} from "../../core/monitor/private_answers.ts";
import { around, patternFor } from "../../core/monitor/search.ts";
import { askFor, type Located, titleOf } from "../live/asking.ts";
import { labelOf, sidesOf, writtenBy } from "./words.ts";

const MOST_LINES = 20;
const LABEL_CHARS = 50;

export interface Verdict {
  /** Null if cliff cannot tell. */
  has: boolean | null;
  sentence: string;
}

/** The answer, from the contents that a search for `query` gave. */
export function verdictOn(row: ConversationRow, contents: Contents | null, query: string): Verdict {
  const cannotTell = (why: string) => ({ has: null, sentence: `Cannot tell: ${why}.` });
  if (row.not_compacted) return cannotTell("its latest requests passed through unchanged");
  if (!contents) return cannotTell(EVICTED);
  const { has_text: has, kept, dropped, preamble = [] } = contents;
  if (has === undefined) {
    return cannotTell("its proxy is older than this search; restart it, and ask again");
  }
  if (!has) {
    const aside = dropped.length > 0 ? "It was dropped." : "No dropped item has it either.";
    return { has, sentence: `The model does not have this text. ${aside}` };
  }
  const isOnlyInDropped = dropped.length > 0 &&
    kept.length + preamble.length + writtenBy(contents, query).length === 0;
  const aside = row.shadow
    ? " Without shadow mode, a cliff would have dropped it."
    : " It is in the part that was kept of a shortened item.";
  return { has, sentence: `The model has this text.${isOnlyInDropped ? aside : ""}` };
}

/** What `show --find` prints, and its exit code, which is as `grep` would give it. */
export async function found(
  { origin, id }: Located,
  query: string,
  asJson: boolean,
): Promise<{ text: string; code: number }> {
  const path = `/${id}?q=${encodeURIComponent(query)}`;
  const detail = await askFor<ConversationDetail>(origin, path);
  const { contents } = detail;
  const { has, sentence } = verdictOn(detail, contents, query);
  const code = has === null ? 2 : has ? 0 : 1;
  if (asJson) return { text: JSON.stringify({ ...detail, found: has }, null, 2), code };
  const places = contents && has !== null ? placesOf(contents, query, detail) : [];
  return { text: [`${style.bold(titleOf(detail))}\n${sentence}`, ...places].join("\n\n"), code };
}

function placesOf(contents: Contents, query: string, row: ConversationRow): string[] {
  const { has_text, preamble = [], kept, dropped } = contents;
  const line = (label: string, snippet: string) =>
    `  ${printable(label, LABEL_CHARS)}: ${printable(snippet)}`;
  const itemLine = (it: ListedItem, number = "") =>
    line(`${number}${it.kind} ${labelOf(it)}`.trimEnd(), it.snippet ?? it.preview);
  const had = [
    ...preamble.map((it) => itemLine(it)),
    ...kept.map((it) => itemLine(it)),
    ...writtenBy(contents, query).map((it) => line(it.title, around(it.text, patternFor(query)))),
  ];
  return [
    ...section(sidesOf(row).kept, has_text ? had : []),
    ...section(
      `${sidesOf(row).dropped} (\`cliff show --dropped N\` prints one whole)`,
      dropped.map((it) => itemLine(it, `${it.n}  `)),
    ),
  ];
}

function section(title: string, lines: string[]): string[] {
  const more = lines.length > MOST_LINES ? [`  and ${lines.length - MOST_LINES} earlier`] : [];
  return lines.length > 0
    ? [[style.bold(title), ...more, ...lines.slice(-MOST_LINES)].join("\n")]
    : [];
}
