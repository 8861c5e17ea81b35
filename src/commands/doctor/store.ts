// The store, and the prices of the models in its ledger.

import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import { dayOf } from "../../base/system/days.ts";
import { causeOf } from "../../base/system/errors.ts";
import { statOf } from "../../base/system/paths.ts";
import { counted } from "../../base/terminal/format.ts";
import { priceNote, pricesOf } from "../../core/models/prices.ts";
import { userFilePath } from "../../core/settings/files.ts";
import { IN_MEMORY } from "../../core/store/database.ts";
import { readLedger } from "../../core/store/ledger.ts";
import { type Finding, ok, problem, warning } from "./findings.ts";

const RECENT_MS = 30 * 86_400_000;

/** It makes no store where there is none. */
export async function checkStore(path: string): Promise<Finding[]> {
  if (path === IN_MEMORY) return [ok("store", "in memory, so a restart forgets every cliff")];
  if (!canWrite(path)) {
    const cure = "correct its folder's permissions, or choose another file with --store";
    return [problem("store", `cannot write ${path}`, cure)];
  }
  let rows;
  try {
    rows = await readLedger(path, dayOf(new Date(Date.now() - RECENT_MS)));
  } catch (error) {
    const cure =
      "stop cliff and move the file away; only past cliffs and the figures of `stats` are lost";
    return [problem("store", causeOf(error), cure)];
  }
  const reported = rows.filter(({ tally }) => tally.requests > tally.unreported);
  return [
    ok("store", statOf(path) ? `${path} is sound` : `${path} will be made on first use`),
    ...await checkPrices([...new Set(reported.map(({ model }) => model))]),
  ];
}

/** Whether the file, or the first folder above it that exists, can be written. */
function canWrite(path: string): boolean {
  let existing = path;
  while (!statOf(existing) && existing !== dirname(existing)) existing = dirname(existing);
  try {
    accessSync(existing, constants.W_OK);
    return existing === path || statOf(existing)?.isDirectory === true;
  } catch {
    return false;
  }
}

async function checkPrices(models: readonly string[]): Promise<Finding[]> {
  const findings = [];
  for (const model of models) {
    const isPriced = await pricesOf(model, new Date()) !== undefined;
    const text = isPriced
      ? await priceNote(model)
      : `${model} has no price, so its cost is unknown`;
    const cure = `put its dollars for a million tokens in ${userFilePath()}, such as\n` +
      `    [models.${
        JSON.stringify(model)
      }]\n    prices = { input = 3, output = 15, cache-read = 0.3 }`;
    if (text) findings.push(warning("prices", text, cure));
  }
  if (findings.length > 0 || models.length === 0) return findings;
  return [ok("prices", `known for the ${counted(models.length, "model")} of the last 30 days`)];
}
