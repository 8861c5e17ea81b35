// A transcript made ready to play: each message read by the engine, each request given its scale.

import { CallIndex } from "../compaction/calls.ts";
import type { Entry } from "../compaction/entry.ts";
import { scaleFrom } from "../compaction/limit.ts";
import type { Part } from "../compaction/message.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import { readMessage } from "../engine/reading.ts";
import { marksByRole } from "../transcripts/marks.ts";
import type { Step, Transcript } from "../transcripts/transcript.ts";
import { encode } from "../wire/bytes.ts";
import type { JsonObject } from "../wire/json.ts";
import { scanValue } from "../wire/spans.ts";
import type { Told } from "./audit.ts";

/** Where tokens go. "system" includes the tools and whatever the client injected. */
export const SHARES = ["system", "human", "thinking", "text", "calls", "results"] as const;
export type Shares = Record<(typeof SHARES)[number], number>;

/** An entry, with its message and how much of that is tool output. */
export interface ScriptEntry extends Entry {
  told: Told;
  results: { count: number; tokens: number };
}

/** One request of a script. */
export interface Cue extends Omit<Step, "added" | "scale" | "model"> {
  added: ScriptEntry[];
  model: string;
  /** Real tokens for each estimated one. */
  scale: number;
  /** The whole history's estimate, from what the transcript holds. */
  estimate: number;
  /** Recorded, or else estimated from the reply. */
  outputTokens: number;
}

export interface Script {
  settings: RuleSettings;
  cues: Cue[];
  /** Estimated tokens before the messages, including what the transcript leaves out. */
  fixedTokens: number;
  /** Estimated tokens in the conversation, each message counted once. */
  shares: Shares;
}

/** `calibrate` sizes requests by the usage recorded for them. */
export function scriptOf(transcript: Transcript, rule: RuleSettings, calibrate: boolean): Script {
  const settings = { ...rule, userResults: rule.userResults || transcript.userResults };
  const shares: Shares = { system: 0, human: 0, thinking: 0, text: 0, calls: 0, results: 0 };
  let entries: ScriptEntry[] = [];
  let calls = new CallIndex(entries);
  const tokensUpTo = [transcript.fixedTokens];
  let inHead = true;
  const add = (message: JsonObject): ScriptEntry => {
    const bytes = encode(JSON.stringify(message));
    const { entry, parts } = readMessage(
      transcript.dialect,
      bytes,
      scanValue(bytes, 0),
      calls,
      settings,
    );
    inHead &&= entry.author !== "model";
    const before = shares.results;
    const count = apportion(shares, entry, parts, settings.userResults && !inHead);
    const marks = transcript.marks
      ? transcript.marks.get(message) ?? []
      : marksByRole(message, settings.userResults && !inHead);
    const scripted = {
      ...entry,
      told: { message, marks, inHead },
      results: { count, tokens: shares.results - before },
    };
    tokensUpTo[entries.push(scripted)] = (tokensUpTo[entries.length - 1] ?? 0) + entry.tokens;
    return scripted;
  };

  const cues: Cue[] = [];
  const finish = (cue: Cue | undefined, following: ScriptEntry[]) => {
    if (!cue?.replied) return;
    const reply = following.filter(({ author }) => author === "model");
    cue.outputTokens = cue.usage?.output ?? reply.reduce((sum, { tokens }) => sum + tokens, 0);
  };
  for (const step of transcript.steps) {
    if (step.keep < entries.length) calls = new CallIndex(entries = entries.slice(0, step.keep));
    const added = step.added.map(add);
    finish(cues.at(-1), added);
    const model = step.model || (cues.at(-1)?.model ?? "");
    const estimate = tokensUpTo[entries.length] ?? 0;
    cues.push({
      ...step,
      added,
      model,
      estimate,
      scale: calibrate ? step.scale ?? 1 : 1,
      outputTokens: 0,
    });
  }
  finish(cues.at(-1), transcript.unsent.map(add));

  const fixedTokens = transcript.fixedTokens + (calibrate ? fitToUsage(cues) : 0);
  shares.system += fixedTokens;
  return { settings, cues, fixedTokens, shares };
}

/**
 * Sets each cue's scale so that its whole history has the size that was recorded, and gives the
 * estimated tokens that the transcript leaves out, such as the tools. Those show as the part of
 * the first prompt that the growth of later ones does not explain.
 */
function fitToUsage(cues: readonly Cue[]): number {
  const reported = cues.filter(({ usage }) => usage?.input);
  const size = (cue: Cue) => cue.usage?.input ?? 0;
  const [first] = reported;
  if (!first) return 0;
  const largest = reported.reduce((a, b) => b.estimate > a.estimate ? b : a);
  const growth = scaleFrom(size(largest) - size(first), largest.estimate - first.estimate) ?? 1;
  const unrecorded = Math.max(0, size(first) / growth - first.estimate);
  let scale = growth;
  for (const cue of cues) {
    cue.scale = scale = scaleFrom(size(cue), cue.estimate + unrecorded) ?? scale;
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
      return ["system", 0];
    default:
      return [part.kind, part.text.length];
  }
}
