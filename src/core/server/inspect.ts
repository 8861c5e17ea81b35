// Turns a listed conversation into what the private routes give.

import { withoutColours } from "../../base/terminal/printable.ts";
import { UNCUT } from "../compaction/cut.ts";
import { length } from "../compaction/text.ts";
import { type Item, itemsOf } from "../engine/contents.ts";
import { recalled } from "../engine/reading.ts";
import { preambleOf, textsSent } from "../engine/sent_text.ts";
import type { Listed } from "../monitor/conversations.ts";
import type { Contents, ListedItem, ListName } from "../monitor/private_answers.ts";
import { around, patternFor, readable } from "../monitor/search.ts";
import type { Proxy } from "../proxy/proxy.ts";
import { breakdownOf } from "./breakdown.ts";

type Opened = NonNullable<ReturnType<typeof opened>>;

/** A conversation's latest request with its text, unless that has been evicted. */
function opened({ readings, engine }: Proxy, { row, latest }: Listed) {
  const cached = latest && readings.ending(latest.messages, latest.hash);
  if (!latest || !cached) return undefined;
  const request = recalled(cached, row.model, latest.settings);
  const summary = latest.decision.remedies.original
    ? undefined
    : engine.summaryOf(request, latest.decision);
  return { ...latest, request, summary };
}

/** The items that the model has and those that it has lost; undefined if the text has been evicted. */
export function itemsIn(proxy: Proxy, listed: Listed): ReturnType<typeof itemsOf> | undefined {
  const open = opened(proxy, listed);
  return open && itemsOf(open.request, open.decision);
}

/** One list's items; undefined if the text has been evicted. */
export function listIn(proxy: Proxy, listed: Listed, list: ListName): Item[] | undefined {
  if (list !== "preamble") return itemsIn(proxy, listed)?.[list];
  const open = opened(proxy, listed);
  return open && preambleOf(open.request);
}

/** What the model has now. A `query` narrows the lists to the items that hold it, in any case. */
export function contentsOf(proxy: Proxy, listed: Listed, query = ""): Contents | null {
  const open = opened(proxy, listed);
  if (!open) return null;
  const { request, decision, summary } = open;
  const { kept, dropped } = itemsOf(request, decision);
  const preamble = preambleOf(request);
  const items = [...preamble, ...kept, ...dropped];
  const sent = { ...open, cut: summary && decision.cut, items };
  return {
    ...breakdownOf(sent, listed, proxy.conversations.all()),
    summary: summary?.text ?? "",
    notes: summary?.own.map(({ role, text }) => ({ role, text })) ?? [],
    kept: listOf(kept, query),
    dropped: listOf(dropped, query),
    preamble: listOf(preamble, query),
    has_text: query ? wasSent(query, open, preamble) : undefined,
  };
}

function wasSent(query: string, open: Opened, preamble: readonly Item[]): boolean {
  const { request, decision, settings } = open;
  const wentAsItCame = settings.shadow || decision.remedies.original;
  const messages = textsSent(
    request,
    wentAsItCame ? { decision: UNCUT, summary: undefined } : open,
  );
  const wanted = patternFor(query);
  return [...preamble.map(({ text }) => text), ...messages]
    .some((text) => wanted.test(text) || wanted.test(withoutColours(text)));
}

function listOf(items: readonly Item[], query: string): ListedItem[] {
  const wanted = patternFor(query);
  return items.flatMap((item, index) => {
    const { text, arguments: _, ...about } = item;
    const plain = readable(item);
    if (![plain, text, item.label].some((it) => wanted.test(it))) return [];
    const [preview, snippet] = [around(text, wanted), around(plain, wanted)];
    return [{ n: index + 1, ...about, chars: length(text), preview, snippet }];
  });
}
