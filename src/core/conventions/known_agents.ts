// Tells which agent sent a request, and so by which rows it is read.

import type { RuleSettings } from "../compaction/settings.ts";
import type { Conventions } from "./contract.ts";
import { Rows } from "./rows.ts";

/** What a request shows of its sender. The user's messages and tools' results are no part of it. */
export interface Signs {
  headers?: Headers;
  /** How each block of the system prompt opens. */
  prompt?: readonly string[];
}

export interface Identified {
  /** Every agent of which there is a sign, the likeliest first. */
  agents: readonly Conventions[];
  rows: Rows;
}

/** How far a request bears out that it is an agent's. */
const LIKELIHOOD = { none: 0, borrowed: 1, introduced: 2, named: 3 };

export class KnownAgents {
  /** For a client that is not identified. */
  readonly allRows: Rows;
  #rebuilt: readonly RegExp[];
  #rowsByNames = new Map<string, Rows>();

  constructor(readonly all: readonly Conventions[]) {
    this.#rebuilt = all.flatMap(({ rebuilt }) => rebuilt ?? []);
    this.allRows = new Rows(all, this.#rebuilt, false);
  }

  /** With signs of two agents it has the rows of both. With only borrowed signs, it has all. */
  identify(signs: Signs): Identified {
    const seen = this.all
      .map((agent) => ({ agent, likelihood: likelihoodOf(agent, signs) }))
      .filter(({ likelihood }) => likelihood > LIKELIHOOD.none)
      .sort((a, b) => b.likelihood - a.likelihood || byName(a.agent, b.agent));
    const agents = seen.map(({ agent }) => agent);
    const isKnown = seen.some(({ likelihood }) => likelihood > LIKELIHOOD.borrowed);
    return { agents, rows: isKnown ? this.rowsOf(...agents) : this.allRows };
  }

  /** The rows to use in place of a sender's own. The paper's preset has always had all. */
  rowsUnder({ plain }: RuleSettings, own: Rows): Rows {
    return plain ? this.allRows : own;
  }

  /** These agents' rows and those that they extend. The same agents give the same object. */
  rowsOf(...agents: Conventions[]): Rows {
    return this.#rowsByNames.getOrInsertComputed(
      agents.map(({ identity }) => identity.name).join("\n"),
      () => new Rows([...new Set(agents.flatMap(withExtended))], this.#rebuilt, true),
    );
  }
}

function likelihoodOf({ identity }: Conventions, { headers, prompt = [] }: Signs): number {
  const { userAgent, introduction, proof } = identity;
  const isNamed = userAgent?.test(headers?.get("user-agent") ?? "");
  if (!isNamed && !prompt.some((opening) => introduction?.test(opening))) return LIKELIHOOD.none;
  if (proof && !headers?.has(proof)) return LIKELIHOOD.borrowed;
  return isNamed ? LIKELIHOOD.named : LIKELIHOOD.introduced;
}

function byName(a: Conventions, b: Conventions): number {
  return a.identity.name < b.identity.name ? -1 : 1;
}

function withExtended(agent: Conventions): Conventions[] {
  return [agent, ...agent.extends?.flatMap(withExtended) ?? []];
}
