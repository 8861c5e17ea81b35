import { type Budget, defaultThreshold } from "../compaction/limit.ts";
import { lookUp } from "../models/catalogue.ts";
import type { LearnedWindow } from "../store/model_facts.ts";

/** How the user has asked for requests to be measured. */
export interface BudgetSettings {
  /** Undefined leaves it to the model's window. */
  threshold: number | undefined;
  calibrate: boolean;
  strict: boolean;
}

/** The estimate is never exact, so a cliff comes a little before a stated window. */
export const WINDOW_MARGIN = 0.92;

/** The budget for one request, given the best known `scale` and any window learned for the model. */
export async function budgetFor(
  { threshold, calibrate, strict }: BudgetSettings,
  model: string,
  knownScale: number | undefined,
  window?: LearnedWindow,
): Promise<Budget> {
  const scale = calibrate ? knownScale ?? 1 : 1;
  const listedWindow = (await lookUp(model))?.model.context_window;
  threshold ??= defaultThreshold(window?.stated ? window.tokens : listedWindow);
  const safe = window && Math.min(window.safeEstimate * scale, window.tokens * WINDOW_MARGIN);
  return { threshold, strict, scale, listedWindow, window: safe && Math.floor(safe) };
}
