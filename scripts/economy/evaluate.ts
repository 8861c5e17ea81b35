// Measures settings on recorded sessions, all priced alike. Load once, and evaluate many times:
//
//   const evaluate = await loadSessions(["sessions/"]);
//   const { total, conversations } = await evaluate({ threshold: 100_000 }, { cacheRead: 0.05 });

import { basename } from "node:path";
import { floorPlayer } from "../../src/commands/replay/baselines.ts";
import { play, type Run } from "../../src/commands/replay/play.ts";
import { cliffPlayer } from "../../src/commands/replay/player.ts";
import { playWithRereads } from "../../src/commands/replay/rereads.ts";
import { asModel, type Script, scriptOf } from "../../src/commands/replay/script.ts";
import { isLong, wholeBill } from "../../src/commands/replay/totals.ts";
import { conversationsIn, type Found, inputsFor } from "../../src/commands/transcripts/files.ts";
import { engineSettings, ruleSettings, withDefaults } from "../../src/core/settings/resolve.ts";
import type { Settings } from "../../src/core/settings/table.ts";
import { type Figures, type Measured, totalOf } from "./figures.ts";
import { modelFor, type Tariff, tariffOf, type Terms } from "./tariff.ts";

export interface Evaluation {
  conversations: Measured[];
  total: Figures;
}

export type Evaluate = (chosen: Partial<Settings>, terms?: Terms) => Promise<Evaluation>;

/** Reads the main conversations in the folders. */
export async function loadSessions(folders: readonly string[]): Promise<Evaluate> {
  const sessions: Session[] = [];
  const report = { progress() {}, warn: console.error, fail: console.error };
  for await (const found of conversationsIn(inputsFor(folders), report)) {
    // Only a subagent's transcript has a name of its own.
    if (!found.transcript.part) sessions.push(new Session(found));
  }
  return async (chosen, terms = {}) => {
    const [settings, tariff] = [withDefaults(chosen), await tariffOf(terms)];
    const conversations = [];
    for (const session of sessions) {
      conversations.push(await session.measure(settings, tariff, terms.rereadWeight));
    }
    return { conversations, total: totalOf(conversations) };
  };
}

/** One conversation, and what is worth keeping from one evaluation to the next. */
class Session {
  /** Only the latest, since each holds every entry. */
  #script: { key: string; script: Script } | undefined;
  #bounds = new Map<string, { uncut: Run; floor: Run }>();

  constructor(private readonly found: Found) {}

  async measure(settings: Settings, tariff: Tariff, rereadWeight?: number): Promise<Measured> {
    const cacheMs = this.found.transcript.dialect.provider === "anthropic"
      ? undefined
      : tariff.codexCacheMs;
    const script = { ...this.#scriptFor(settings), cacheMs };
    const { uncut, floor } = await this.#boundsFor(script, settings, tariff);
    const played = await playWithRereads(
      script,
      (amended) => playerOf(amended, settings, tariff),
      tariff.pricing,
      rereadWeight,
    );
    const audited = await play(
      script,
      playerOf(script, settings, tariff),
      settings,
      tariff.pricing,
    );
    const { file, part } = this.found;
    return {
      name: basename(file) + (part && ` #${part}`),
      repository: basename(file).replace(/-[\da-f]{8,}.*/, ""),
      isLong: isLong(uncut),
      steps: script.steps.filter(({ replied, isCopy }) => replied && !isCopy).length,
      uncutDollars: uncut.inputCost + uncut.outputCost,
      floorDollars: floor.inputCost + floor.outputCost,
      dollars: wholeBill(played),
      uncutInputDollars: uncut.inputCost,
      inputDollars: played.inputCostWithRereads,
      edits: played.edits,
      blindEdits: played.blindEdits,
      extraSteps: played.extraSteps,
      cliffs: played.cliffs,
      audited,
    };
  }

  #scriptFor(settings: Settings): Script {
    const { transcript } = this.found;
    const rule = ruleSettings(settings);
    const key = JSON.stringify([rule, settings.calibrate]);
    if (this.#script?.key !== key) {
      const script = scriptOf(transcript, rule, settings.calibrate);
      this.#script = { key, script: asModel(script, modelFor(transcript.dialect)) };
    }
    return this.#script.script;
  }

  async #boundsFor(script: Script, settings: Settings, tariff: Tariff) {
    const key = `${tariff.cacheRead} ${script.cacheMs} ${settings.calibrate}`;
    const never: Settings = { ...settings, timing: "size", threshold: Infinity };
    const bounds = this.#bounds.get(key) ?? {
      uncut: await play(script, playerOf(script, never, tariff), settings, tariff.pricing),
      floor: await play(script, floorPlayer(script), settings, tariff.pricing),
    };
    this.#bounds.set(key, bounds);
    return bounds;
  }
}

function playerOf(script: Script, settings: Settings, { describe }: Tariff) {
  return cliffPlayer(script, { ...engineSettings(settings), rule: script.settings }, describe);
}
