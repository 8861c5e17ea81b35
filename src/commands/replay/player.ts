// A player decides what is sent for each request of a script. This one drives the proxy's own engine.

import { encode } from "../../base/wire/bytes.ts";
import type { History } from "../../core/compaction/history.ts";
import { type Restoration, restorations } from "../../core/compaction/pointers.ts";
import type { Usage } from "../../core/dialects/dialect.ts";
import { promptsOf } from "../../core/engine/accounting.ts";
import type { EngineSettings, ModelRequest, Outcome } from "../../core/engine/conversation.ts";
import { Engine } from "../../core/engine/engine.ts";
import type { Summary } from "../../core/engine/summary_cache.ts";
import { bill, type CacheRules, cacheRulesOf } from "../../core/models/prompt_cache.ts";
import type { Script, ScriptStep } from "./script.ts";

/** What is left of a history. It is the same object from one cut to the next. */
export interface Kept {
  /** Messages before this are gone, except the head and those pinned. */
  tailStart: number;
  pinned: readonly number[];
  /** Results before this position are blank. */
  blankedTo?: number;
}

/** One request, as a player sent it. */
export interface Played {
  kept: Kept;
  summary?: Pick<Summary, "text" | "own">;
  restored: readonly Restoration[];
  /** What is kept was chosen for this request. */
  isCut: boolean;
  /** Why, if it was a cliff of the engine's. */
  reason?: Outcome["reason"];
  usage: Usage;
}

export type Player = (history: History, step: ScriptStep) => Played | Promise<Played>;

export const WHOLE: Kept = { tailStart: 0, pinned: [] };

/** What the engine is told of a model's window and prices. */
export type Describe = ConstructorParameters<typeof Engine>[2];

const UPSTREAM = "replay";

/** The rules of the cache that a script's provider had. */
export function cacheRulesIn({ dialect, steps, cacheMs }: Script): CacheRules {
  const isLongLived = steps.some(({ usage }) => usage?.cacheWriteLong);
  return cacheRulesOf(steps.at(-1)?.model ?? "", dialect.provider, isLongLived, cacheMs);
}

/** The proxy's state machine, with the model of the cache in the provider's place. */
export function cliffPlayer(script: Script, settings: EngineSettings, describe?: Describe): Player {
  const engine = new Engine(undefined, undefined, describe);
  const rules = cacheRulesIn(script);
  const modelsSeen = new Set<string>();
  return async (history, step) => {
    const { model, scale, time } = step;
    // A proxy that is in use knows each model's scale from other conversations.
    if (!modelsSeen.has(model)) engine.models.update({ upstream: UPSTREAM, model, scale });
    modelsSeen.add(model);

    const open = await engine.begin(requestOf(script, settings, history, model), UPSTREAM, time);
    const { situation, send } = open.exchange;
    const { rewritten } = promptsOf(situation, send, scale);
    const usage = bill(rules, situation.lastCached, rewritten, step.outputTokens);
    const outcome = await engine.learn(open, { accepted: true, promptUsage: usage, usage });
    const { cut } = send.decision;
    return {
      kept: cut ?? WHOLE,
      summary: send.summary,
      restored: cut ? restorations(history, cut, history.length) : [],
      isCut: outcome.cliff,
      reason: outcome.reason,
      usage,
    };
  };
}

function requestOf(
  { dialect, rows, sourceOf, cacheMs }: Script,
  settings: EngineSettings,
  history: History,
  model: string,
): ModelRequest {
  return {
    dialect,
    rows,
    model,
    settings,
    history,
    outputAllowance: undefined,
    askedCacheMs: cacheMs,
    hashAt: (depth) => sourceOf(history.entryAt(depth - 1)).hash,
    bytesAt: (at) => encode(JSON.stringify(sourceOf(history.entryAt(at)).message)),
  };
}
