// What fills a request, by part and by tool.

import type { JsonObject } from "../../base/wire/json.ts";
import type { Cut } from "../compaction/cut.ts";
import type { History } from "../compaction/history.ts";
import { CHARS_PER_TOKEN, length } from "../compaction/text.ts";
import { type Item, toolsOf } from "../engine/contents.ts";
import type { ModelRequest } from "../engine/conversation.ts";
import type { Contents } from "../monitor/private_answers.ts";

/** A request as it was sent. `scale` turns an estimate into the provider's tokens. */
interface Sent {
  request: ModelRequest;
  fields: JsonObject;
  cut: Cut | undefined;
  scale: number;
}

export function breakdownOf(
  { request, fields, cut, scale }: Sent,
  total: number,
  items: Item[],
): Pick<Contents, "parts" | "tools"> {
  const { history } = request;
  const real = (tokens: number) => Math.round(tokens * scale);
  const sum = (list: readonly { tokens: number }[]) =>
    list.reduce((sum, { tokens }) => sum + tokens, 0);

  const tools = toolsOf(request, fields);
  const systemTokens = history.fixedTokens +
    sum(history.head.filter(({ author }) => author === "system"));
  const standing = cut ? cut.standingTokens : standingTokensIn(history);
  const pinnedTokens = sum(cut?.pinned.flatMap((at) => history.entries[at] ?? []) ?? []);
  const parts = {
    system: real(Math.max(0, systemTokens - sum(tools))),
    tools: real(sum(tools)),
    head: real(history.headTokens - systemTokens),
    standing_state: real(standing + pinnedTokens),
    summary: real(cut?.summaryTokens ?? 0),
    working_set: real(cut?.workingTokens ?? 0),
  };
  const recent_turns = Math.max(
    0,
    total - Object.values(parts).reduce((a, b) => a + b),
  );
  const calls = items.filter(({ kind }) => kind === "call").map(({ text }) => text)
    .join("\n");
  const callsByName = Map.groupBy(
    history.entries.flatMap(({ calls }) => calls),
    ({ name }) => name,
  );
  return {
    parts: { ...parts, recent_turns },
    tools: tools.map(({ name, server, tokens }) => ({
      name,
      server,
      tokens: real(tokens),
      // Codex's code mode calls its tools from a script.
      calls: callsByName.get(name)?.length ?? calls.split(`tools.${name}(`).length - 1,
    })).sort((a, b) => b.tokens - a.tokens),
  };
}

/** Before a cliff, standing state is still where the agent put it, among the turns. */
function standingTokensIn({ notes }: History): number {
  const standing = notes.filter(({ excerpt }) => excerpt.fate?.is === "state");
  return standing.reduce((sum, { excerpt }) => sum + length(excerpt.text), 0) / CHARS_PER_TOKEN;
}
