// A transcript made ready to play: each message read by the engine, each request given its scale.

import { CONVENTIONS } from "../../agents/registry.ts";
import { marksByRole } from "../../agents/shared/marks.ts";
import type { Step, Transcript } from "../../agents/shared/transcript.ts";
import { encode, sha256 } from "../../base/wire/bytes.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import { scanValue } from "../../base/wire/spans.ts";
import type { Entry } from "../../core/compaction/entry.ts";
import { History } from "../../core/compaction/history.ts";
import { Lookback } from "../../core/compaction/lookback.ts";
import type { Part } from "../../core/compaction/message.ts";
import type { RuleSettings } from "../../core/compaction/settings.ts";
import { CHARS_PER_TOKEN } from "../../core/compaction/text.ts";
import { KnownAgents } from "../../core/conventions/known_agents.ts";
import type { Rows } from "../../core/conventions/rows.ts";
import type { Dialect } from "../../core/dialects/dialect.ts";
import { scaleFrom } from "../../core/engine/calibration.ts";
import { readMessage } from "../../core/engine/reading.ts";
import type { Told } from "./audit.ts";
import { type FileEvent, fileEventsOf } from "./file_events.ts";
import { type Needs, needsOf } from "./needs.ts";

/** Where tokens go. "system" includes the tools and whatever the client injected. */
export const SHARES = ["system", "human", "thinking", "text", "calls", "results"] as const;
export type Shares = Record<(typeof SHARES)[number], number>;

/** What a replay needs to know of a message, beside its entry. */
export interface Source extends Told {
  /** The hash chain up to and including it. */
  hash: string;
  /** How much of it is tool output. */
  results: { count: number; tokens: number };
}

/** One request of a script. */
export interface ScriptStep extends Omit<Step, "added" | "scale" | "model" | "time"> {
  added: Entry[];
  model: string;
  /** Epoch milliseconds. A recording without times takes none. */
  time: number;
  /** Real tokens for each estimated one. */
  scale: number;
  /** The whole history's estimate, from what the transcript holds. */
  estimate: number;
  /** No tokenizer makes its recorded size of its text, so the log differs from what was sent. */
  isUnlikeItsText?: boolean;
  /** Recorded, or else estimated from the reply. */
  outputTokens: number;
}

export interface Script {
  dialect: Dialect;
  settings: RuleSettings;
  rows: Rows;
  steps: ScriptStep[];
  /** Its requests are sized by the usage recorded for them. */
  isCalibrated: boolean;
  sourceOf(entry: Entry | undefined): Source;
  /** Estimated tokens before the messages, including what the transcript leaves out. */
  fixedTokens: number;
  /** How long the provider keeps its cache, if not as long as the model's maker documents. */
  cacheMs?: number;
  /** Estimated tokens in the conversation, each message counted once. */
  shares: Shares;
  /** What each step's reply needed. */
  needs(): readonly Needs[];
  /** What a recorded message says about files. */
  fileEventsIn(entry: Entry): readonly FileEvent[];
}

const KNOWN_AGENTS = new KnownAgents(CONVENTIONS);
const NO_SOURCE: Source = {
  message: {},
  marks: [],
  inHead: true,
  hash: "",
  results: { count: 0, tokens: 0 },
};

/** `calibrate` sizes requests by the usage recorded for them. */
export function scriptOf(transcript: Transcript, rule: RuleSettings, calibrate: boolean): Script {
  const { dialect } = transcript;
  const settings = { ...rule, userResults: rule.userResults || transcript.userResults };
  const rows = KNOWN_AGENTS.rowsUnder(settings, ownRows(transcript));
  const shares = noShares();
  const sources = new Map<Entry | undefined, Source>();
  const sourceOf = (entry: Entry | undefined) => sources.get(entry) ?? NO_SOURCE;
  let history = new History(transcript.fixedTokens);
  let earlier = new Lookback(history);
  const keys = new Map<Entry, string>();
  /** The keys of the messages that the current step took back, and may add again. */
  let rewound = new Set<string | undefined>();
  const add = (message: JsonObject): Entry => {
    const read = readAfter(earlier, message, { dialect, settings, rows });
    const hash = sha256(sourceOf(history.entryAt(history.length - 1)).hash + read.identity);
    history.append(read.entry);
    const inHead = history.length === 0;
    const isOutput = settings.userResults && !inHead;
    const key = callIdsIn(read.message.parts) || read.identity;
    keys.set(read.entry, key);
    const countedIn = rewound.has(key) ? noShares() : shares;
    const before = countedIn.results;
    const count = apportion(countedIn, read.entry, read.message.parts, isOutput);
    const marks = transcript.marks
      ? transcript.marks.get(message) ?? []
      : marksByRole(message, isOutput);
    const results = { count, tokens: countedIn.results - before };
    sources.set(read.entry, { message, marks, inHead, hash, results });
    return read.entry;
  };

  const steps: ScriptStep[] = [];
  const finish = (step: ScriptStep | undefined, following: Entry[]) => {
    if (!step?.replied) return;
    const reply = following.filter(({ author }) => author === "model");
    step.outputTokens = step.usage?.output ?? reply.reduce((sum, { tokens }) => sum + tokens, 0);
  };
  const startTime = transcript.steps.find(({ time }) => time)?.time ?? 0;
  // A proxy records the scale that it went by, which it had from the request before.
  const scales = transcript.steps.map(({ scale }) => scale);
  for (const [index, step] of transcript.steps.entries()) {
    rewound = new Set();
    if (step.keep < history.head.length + history.length) {
      rewound = new Set(
        [...history.head, ...history.entries].slice(step.keep).map((it) => keys.get(it)),
      );
      history = history.opening(step.keep, transcript.fixedTokens);
      earlier = new Lookback(history);
    }
    const previous = steps.at(-1);
    const sharesBefore = { ...shares };
    const added = step.added.map(add);
    if (step.isCopy) Object.assign(shares, sharesBefore);
    finish(previous, added);
    steps.push({
      ...step,
      added,
      model: step.model || (previous?.model ?? ""),
      time: step.time ?? previous?.time ?? startTime,
      estimate: history.totalTokens,
      scale: calibrate ? scales[index + 1] ?? scales[index] ?? 1 : 1,
      outputTokens: 0,
    });
  }
  finish(steps.at(-1), transcript.unsent.map(add));

  const fixedTokens = transcript.fixedTokens + (calibrate ? fitToUsage(steps) : 0);
  shares.system += fixedTokens;
  return {
    dialect,
    settings,
    rows,
    steps,
    isCalibrated: calibrate,
    sourceOf,
    fixedTokens,
    shares,
    needs: () => needsOf(transcript),
    fileEventsIn: (entry) => fileEventsOf(transcript).get(sourceOf(entry).message) ?? [],
  };
}

function ownRows({ agent, prompt }: Transcript): Rows {
  return agent ? KNOWN_AGENTS.rowsOf(agent) : KNOWN_AGENTS.identify({ prompt }).rows;
}

/** The script with every request made to `model`, if one is given. */
export function asModel(script: Script, model: string | undefined): Script {
  return model ? { ...script, steps: script.steps.map((step) => ({ ...step, model })) } : script;
}

/** Reads a message as the proxy would. */
export function readAfter(
  earlier: Lookback,
  message: JsonObject,
  { dialect, settings, rows }: Pick<Script, "dialect" | "settings" | "rows">,
): ReturnType<typeof readMessage> {
  const bytes = encode(JSON.stringify(message));
  return readMessage(dialect, bytes, scanValue(bytes, 0), earlier, settings, rows);
}

/** How much of a message is tool output. */
export function resultsIn(entry: Entry, parts: readonly Part[]): Source["results"] {
  const shares = noShares();
  const count = apportion(shares, entry, parts, false);
  return { count, tokens: shares.results };
}

/** What stays the same when a client rewrites a message of calls or results. */
function callIdsIn(parts: readonly Part[]): string {
  return parts.map((it) =>
    (it.kind === "call" || it.kind === "result") && it.id ? it.kind + it.id : ""
  ).join("");
}

function noShares(): Shares {
  return { system: 0, human: 0, thinking: 0, text: 0, calls: 0, results: 0 };
}

/**
 * Sets each step's scale so that its whole history has the size that was recorded, and gives the
 * estimated tokens that the transcript leaves out, such as the tools. Those show as the part of
 * the first prompt that the growth of later ones does not explain.
 */
function fitToUsage(steps: readonly ScriptStep[]): number {
  const reported = steps.filter(({ usage }) => usage?.input);
  const size = (step: ScriptStep) => step.usage?.input ?? 0;
  const [first] = reported;
  if (!first) return 0;
  const largest = reported.reduce((a, b) => b.estimate > a.estimate ? b : a);
  const growth = scaleFrom(size(largest) - size(first), largest.estimate - first.estimate) ?? 1;
  const unrecorded = Math.max(0, size(first) / growth - first.estimate);
  let scale = growth;
  for (const step of steps) {
    const estimate = step.estimate + unrecorded;
    const isReported = size(step) > 0 && estimate > 0;
    if (isReported) scale = size(step) / estimate;
    step.scale = scale;
    step.isUnlikeItsText = isReported && scaleFrom(size(step), estimate) === undefined;
  }
  return unrecorded;
}

/** Divides a message's tokens among its parts by their lengths, and gives its number of results. */
function apportion(
  shares: Shares,
  entry: Entry,
  parts: readonly Part[],
  userResults: boolean,
): number {
  const weighed = parts.map((part) => weigh(part, userResults)).filter(([, size]) => size > 0);
  if (weighed.length === 0) weighed.push([entry.author === "model" ? "thinking" : "system", 1]);
  const total = weighed.reduce((sum, [, size]) => sum + size, 0);
  for (const [share, size] of weighed) shares[share] += entry.tokens * size / total;
  return weighed.filter(([share]) => share === "results").length;
}

function weigh(part: Part, userResults: boolean): [keyof Shares, number] {
  switch (part.kind) {
    case "call":
      return ["calls", part.name.length + (JSON.stringify(part.input)?.length ?? 0)];
    case "attachment":
      return ["results", part.tokens * CHARS_PER_TOKEN];
    case "result":
      return ["results", part.text.length + 1];
    case "human":
    case "note":
      return [
        userResults ? "results" : part.kind === "human" ? "human" : "system",
        part.text.length,
      ];
    case "pointer":
      return ["system", part.text.length];
    case "item":
    case "file":
      return ["system", 0];
    default:
      return [part.kind, part.text.length];
  }
}
