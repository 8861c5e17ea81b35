// Turns a listed conversation into what the private routes give.

import { clip, length } from "../compaction/text.ts";
import { type Item, itemsOf, toolsOf } from "../engine/contents.ts";
import { recalled } from "../engine/reading.ts";
import type { Listed } from "../monitor/conversations.ts";
import type { Contents, ListedItem } from "../monitor/private_answers.ts";
import type { Proxy } from "../proxy/proxy.ts";

const PREVIEW_CHARS = 160;
/** How much of a preview comes before the match that was searched for. */
const LEAD_CHARS = 40;

/** A conversation's latest request with its text, unless that has been evicted. */
function opened({ readings, engine }: Proxy, { row, latest }: Listed) {
  const cached = latest && readings.ending(latest.messages, latest.hash);
  if (!latest || !cached) return undefined;
  const request = recalled(cached, row.model, latest.settings);
  const summary = latest.decision.remedies.original
    ? undefined
    : engine.summaryOf(request, latest.decision);
  return { ...latest, request, summary, fields: cached.envelope.fields };
}

/** The items that the model has and those that it has lost; undefined if the text has been evicted. */
export function itemsIn(proxy: Proxy, listed: Listed): ReturnType<typeof itemsOf> | undefined {
  const open = opened(proxy, listed);
  return open && itemsOf(open.request, open.decision);
}

/** What the model has now. A `query` narrows the lists to the items that hold it, in any case. */
export function contentsOf(proxy: Proxy, listed: Listed, query = ""): Contents | null {
  const open = opened(proxy, listed);
  if (!open) return null;
  const { request, decision, summary, scale, fields } = open;
  const { history } = request;
  const { kept, dropped } = itemsOf(request, decision);
  const real = (tokens: number) => Math.round(tokens * scale);
  const sum = (list: readonly { tokens: number }[]) =>
    list.reduce((sum, { tokens }) => sum + tokens, 0);

  const tools = toolsOf(request, fields);
  const cut = summary && decision.cut;
  const systemTokens = history.fixedTokens +
    sum(history.head.filter(({ author }) => author === "system"));
  const pinnedTokens = sum(cut?.pinned.flatMap((at) => history.entries[at] ?? []) ?? []);
  const parts = {
    system: real(Math.max(0, systemTokens - sum(tools))),
    tools: real(sum(tools)),
    head: real(history.headTokens - systemTokens),
    standing_state: real((cut?.standingTokens ?? 0) + pinnedTokens),
    summary: real(cut?.summaryTokens ?? 0),
    working_set: real(cut?.workingTokens ?? 0),
  };
  const recent_turns = Math.max(
    0,
    listed.row.tokens - Object.values(parts).reduce((a, b) => a + b),
  );
  const calls = [...kept, ...dropped].filter(({ kind }) => kind === "call").map(({ text }) => text)
    .join("\n");
  const callsByName = Map.groupBy(
    history.entries.flatMap(({ calls }) => calls),
    ({ name }) => name,
  );
  return {
    parts: { ...parts, recent_turns },
    summary: summary?.text ?? "",
    notes: summary?.own.map(({ role, text }) => ({ role, text })) ?? [],
    kept: listOf(kept, query),
    dropped: listOf(dropped, query),
    tools: tools.map(({ name, server, tokens }) => ({
      name,
      server,
      tokens: real(tokens),
      // Codex's code mode calls its tools from a script.
      calls: callsByName.get(name)?.length ?? calls.split(`tools.${name}(`).length - 1,
    })).sort((a, b) => b.tokens - a.tokens),
  };
}

function listOf(items: readonly Item[], query: string): ListedItem[] {
  const wanted = new RegExp(RegExp.escape(query), "i");
  return items.flatMap(({ text, ...item }, index) => {
    const matchAt = text.search(wanted);
    if (matchAt < 0 && !wanted.test(item.label)) return [];
    const start = Math.max(0, matchAt - LEAD_CHARS);
    const preview = clip(
      text.slice(start, start + 4 * PREVIEW_CHARS).replace(/\s+/g, " ").trim(),
      PREVIEW_CHARS,
    );
    return [{ n: index + 1, ...item, chars: length(text), preview: preview.toWellFormed() }];
  });
}
