// Which conversation started which.

import type { Located } from "../live/asking.ts";

/** A conversation and its subagents. A subagent whose parent is not known stands alone. */
export interface Family {
  parent: Located;
  subagents: Located[];
}

/** `all` has the most recently active first, and so has the result: a subagent's work counts too. */
export function familiesOf(all: readonly Located[]): Family[] {
  const main = all.filter(({ role }) => role === "main");
  const groups = Map.groupBy(all, (it) => it.role === "subagent" && parentOf(it, main) || it);
  return [...groups].map(([parent, members]) => (
    { parent, subagents: members.filter((it) => it !== parent) }
  ));
}

/** The one that it names, or else the one whose session it shares. */
function parentOf({ origin, parent, session }: Located, main: Located[]): Located | undefined {
  const near = main.filter((it) => it.origin === origin);
  return near.find((it) => parent && [it.session, it.thread].includes(parent)) ??
    near.find((it) => session && it.session === session);
}
