// The answer to "should I use cliff?", which the terminal and the page both begin with.

import { AGENTS } from "../../agents/registry.ts";
import { brief, counted, dollars, percent, whole } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import type { Table } from "../../base/terminal/table.ts";
import { type Replayed, totalOf } from "./replay.ts";
import { costShare, isPriced, REAL_DIFFERENCE, type Totals, wholeBill } from "./totals.ts";

export interface Verdict {
  finding: Finding;
  headline: string;
  bill: Table;
  /** What the agent would have had to read again, and what to know of the prices. */
  paragraphs: string[];
  next: { advice: string; commands: string[] };
}

type Finding = "saving" | "next to nothing" | "loss" | "no cliff";

/** However many there are, the verdict must fit one screen. */
const MOST_MODELS_NAMED = 2;
const MOST_MODEL_CHARS = 40;
const MOST_COMMANDS = 3;

/** `flags` are the settings that the user gave, as words for a shell. */
export function verdictOn(replayed: readonly Replayed[], flags: readonly string[]): Verdict {
  const [before, after] = [totalOf(replayed, "before"), totalOf(replayed, "after")];
  const finding = findingOf(replayed);
  const steps = replayed.reduce((total, { steps }) => total + steps, 0);
  return {
    finding,
    headline: headlineOf(finding, before, after),
    bill: billOf(
      `${counted(replayed.length, "conversation")}, ${counted(steps, "step")}`,
      before,
      after,
    ),
    paragraphs: [
      finding === "no cliff"
        ? []
        : [onRereads(after, steps), "A replay cannot see whether a task would still succeed."],
      onPrices(replayed, before),
    ].filter((sentences) => sentences.length > 0).map((sentences) => sentences.join(" ")),
    next: nextStep(finding, replayed, flags),
  };
}

function findingOf(replayed: readonly Replayed[]): Finding {
  const after = totalOf(replayed, "after");
  if (after.cliffs === 0) return "no cliff";
  const saved = 1 - costShare(totalOf(replayed, "before"), after);
  return saved >= REAL_DIFFERENCE ? "saving" : saved >= 0 ? "next to nothing" : "loss";
}

function headlineOf(finding: Finding, before: Totals, after: Totals): string {
  const difference = Math.abs(1 - costShare(before, after));
  const share = difference < 0.01 ? "under 1%" : percent(difference, 1);
  const amount = isPriced(before)
    ? `~${dollars(Math.abs(wholeBill(before) - wholeBill(after)))}, or ${share} of the bill`
    : `${share} of the cost of input, at the usual cache discounts`;
  switch (finding) {
    case "saving":
      return `cliff would have saved ${amount}.`;
    case "next to nothing":
      return `cliff would have saved next to nothing: ${amount}.`;
    case "loss":
      return `cliff would have cost you more: an extra ${amount}.`;
    case "no cliff":
      return "cliff would have changed nothing: no conversation was long enough for a cliff.";
  }
}

function billOf(title: string, before: Totals, after: Totals): Table {
  const row = (label: string, cell: (run: Totals) => string) => [label, cell(before), cell(after)];
  const money = [
    row("whole bill", (run) => dollars(wholeBill(run))),
    row("  input", (run) => dollars(run.inputCostWithRereads)),
    row("  output", (run) => dollars(run.outputCostWithRereads)),
  ];
  return {
    title,
    heading: ["", "without cliff", "with cliff"],
    rows: [
      ...isPriced(before) ? money : [row("input tokens", (run) => brief(run.inputWithRereads))],
      row("largest request, in tokens", ({ peak }) => brief(peak)),
    ],
  };
}

function onRereads({ cliffs, extraSteps, rereadTokens }: Totals, steps: number): string {
  const opening = `After ${counted(cliffs, "cliff")}, the agent would`;
  if (extraSteps === 0) {
    return `${opening} not have had to read anything again, as far as its calls show.`;
  }
  const share = (100 * extraSteps / steps).toFixed(1);
  return `${opening} have had to read about ${brief(rereadTokens)} tokens again, in ` +
    `${counted(extraSteps, "extra step")} (${share}% more). The figures include these re-reads.`;
}

function onPrices(replayed: readonly Replayed[], before: Totals): string[] {
  const sentences = isPriced(before)
    ? ["Costs are estimates at list prices, which a subscription does not pay."]
    : [];
  const [borrowed, ...alsoBorrowed] = new Set(replayed.flatMap(({ priceNotes }) => priceNotes));
  if (borrowed) sentences.push(printable(borrowed, 4 * MOST_MODEL_CHARS));
  if (alsoBorrowed.length > 0) {
    sentences.push(`Prices are also borrowed for ${counted(alsoBorrowed.length, "other model")}.`);
  }
  if (before.unpriced > 0) {
    const requests = `${whole(before.unpriced)} of ${counted(before.requests, "request")}`;
    const models = named(replayed.flatMap(({ unpricedModels }) => unpricedModels));
    sentences.push(
      `No price is known for ${models} (${requests})${
        isPriced(before) ? ", which the bill leaves out" : ""
      }.`,
      "Use --model NAME to price everything as another model.",
    );
  }
  return sentences;
}

function named(models: readonly string[]): string {
  const names = [...new Set(models)].map((it) =>
    printable(it || "an unnamed model", MOST_MODEL_CHARS)
  );
  const others = names.splice(MOST_MODELS_NAMED);
  if (others.length > 0) names.push(counted(others.length, "other"));
  return new Intl.ListFormat("en-GB").format(names);
}

function nextStep(
  finding: Finding,
  replayed: readonly Replayed[],
  flags: readonly string[],
): Verdict["next"] {
  const byProgram = [...Map.groupBy(replayed, programOf)]
    .sort(([, a], [, b]) => totalOf(b, "before").input - totalOf(a, "before").input);
  const commandsFor = (groups: typeof byProgram, words: readonly string[]) =>
    groups.slice(0, MOST_COMMANDS).map(([program]) =>
      ["cliff run", ...words, "--", program].join(" ")
    );

  const saving = byProgram.filter(([, own]) => findingOf(own) === "saving");
  if (finding === "saving") {
    const commands = commandsFor(saving.length > 0 ? saving : byProgram, flags);
    return { advice: "Try it on one session:", commands };
  }
  if (saving.length > 0) {
    const advice = "It would have paid for some of your agents, so try it there:";
    return { advice, commands: commandsFor(saving, flags) };
  }
  const reason = finding !== "no cliff" && replayed.some(({ timing }) => timing === "size")
    ? "This threshold does not pay on work like this; --details compares others, and the default."
    : "The work that was replayed does not need cliff.";
  return {
    advice: `${reason} To measure longer sessions without changing them:`,
    commands: commandsFor(byProgram, ["--shadow"]),
  };
}

/** The command of the agent that wrote a conversation's log, or a word to put one in place of. */
function programOf({ format }: Replayed): string {
  return AGENTS.find(({ log }) => log?.name === format)?.launcher?.names[0] ?? "YOUR_AGENT";
}
