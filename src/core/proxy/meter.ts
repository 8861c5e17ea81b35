// What one request is charged against a cap, also when its provider does not say.

import { decode } from "../../base/wire/bytes.ts";
import { codingsOf, decodeBody } from "../../base/wire/encoding.ts";
import { object, string, tryParse } from "../../base/wire/json.ts";
import type { Dialect, Usage } from "../dialects/dialect.ts";
import { DIALECTS } from "../dialects/mod.ts";
import type { Outcome } from "../engine/conversation.ts";
import type { Cap, Ticket } from "./cap.ts";
import type { Tap } from "./tap.ts";

const CHARS_PER_TOKEN = 4;
/** A body that cliff would not read is parsed for its model only up to this size. */
const MOST_PARSED_BYTES = 8 * 2 ** 20;

/** Paths that are billed for a POST but not compacted, and the API whose usage theirs is like. */
const OTHER_BILLED: [RegExp, Dialect][] = [
  [/\/responses\/compact$/, DIALECTS.responses],
  [/\/images\/(?:generations|edits|variations)$|\/videos$/, DIALECTS.responses],
  [/\/(?:completions|embeddings|rerank|batches)$/, DIALECTS.chat],
  [/\/audio\/(?:speech|transcriptions|translations)$/, DIALECTS.chat],
  [/\/threads(?:\/[^/]+)?\/runs(?:\/[^/]+\/submit_tool_outputs)?$/, DIALECTS.chat],
  [/\/v1\/complete$/, DIALECTS.anthropic],
  [/\/model\/.+\/converse(?:-stream)?$/, DIALECTS.bedrock],
  [/:(?:embedContent|batchEmbedContents|batchGenerateContent)$/, DIALECTS.gemini],
  [/:predict(?:LongRunning)?$|\/interactions$/, DIALECTS.gemini],
  // A gateway may serve a platform's API below its root, where cliff does not compact it.
  ...[DIALECTS.gemini, DIALECTS.codeAssist, DIALECTS.bedrock, DIALECTS.vertex]
    .map((dialect): [RegExp, Dialect] => [dialect.paths, dialect]),
];

/** Paths that cost nothing for a POST, though it may name a model. */
const FREE = [
  /[/:]count[-_]?tokens(?::rawPredict)?$|:computeTokens$|\/input_tokens$|\/(?:de)?tokenize$/i,
  /[/:]cancel$|\/moderations$|\/api\/show$/,
  // Code Assist's account, settings and telemetry.
  /\/v1internal:(?:load|onboard|list|retrieve|record|fetch|get|set)\w+$/,
];

const pathOf = ({ pathname }: URL) => pathname.replace(/\/$/, "");

/** How to read the usage of a request that is billed but not compacted; undefined for any other. */
export function billedAs({ method }: Request, url: URL): Dialect | undefined {
  const path = pathOf(url);
  return method === "POST" ? OTHER_BILLED.find(([paths]) => paths.test(path))?.[1] : undefined;
}

/** Whether a request is known to cost nothing. Providers add billed paths, so few are. */
export function isFree({ method }: Request, url: URL): boolean {
  return method !== "POST" || FREE.some((paths) => paths.test(pathOf(url)));
}

/** A request's model, or "" if that cannot be told, and a guess at its prompt's size. */
export interface Purchase {
  model: string;
  tokens: number;
}

/** What can be told of a body whose history cliff has not read. */
export async function purchaseIn(
  body: Uint8Array<ArrayBuffer>,
  headers: Headers,
  dialect: Dialect,
  path: string,
): Promise<Purchase> {
  const decoded = await decodeBody(body, codingsOf(headers), MOST_PARSED_BYTES).catch(() => body);
  const fields = decoded.length <= MOST_PARSED_BYTES ? object(tryParse(decode(decoded))) : {};
  const model = dialect.modelOf(fields, path) || string(fields.model);
  return { model, tokens: decoded.length / CHARS_PER_TOKEN };
}

/** One request that a cap has let through. All of cliff's own sends for it count as that one. */
export class Meter {
  private constructor(private readonly ticket: Ticket, private readonly promptTokens: number) {}

  /** Throws a `CapError` if the request may not be sent. Without a cap there is no meter. */
  static async start(
    cap: Cap | undefined,
    { model, tokens }: Purchase,
  ): Promise<Meter | undefined> {
    return cap && new Meter(await cap.admit(model), tokens);
  }

  /** The answer has begun, and `outcome` tells how far it has come. */
  answering(outcome: () => Outcome): void {
    this.ticket.follow(outcome);
  }

  /** The answer has ended, whole or not. */
  answered(outcome: Outcome, { unreportedChars, hasLateReport }: Tap): void {
    const { accepted, usage, error } = outcome;
    const isReported = usage?.input && hasLateReport && unreportedChars === 0;
    const isExact = !accepted || (isReported && error === undefined);
    this.ticket.close(outcome, isExact ? undefined : this.#estimate(outcome, unreportedChars));
  }

  /** No answer came. A provider may still bill a request that either side broke off. */
  unanswered(outcome: Outcome, wasBrokenOff: boolean): void {
    this.ticket.close(outcome, wasBrokenOff ? this.#estimate(outcome, 0) : undefined);
  }

  /** What was reported, with the rest guessed. A prompt that was not reported counts as uncached. */
  #estimate({ usage, sizes, mode }: Outcome, unreportedChars: number): Usage {
    const output = (usage?.output ?? 0) + Math.ceil(unreportedChars / CHARS_PER_TOKEN);
    if (usage?.input) return { ...usage, output };
    const sent = mode === "live" ? sizes?.sent : sizes?.asItCame;
    const input = Math.ceil(sent ?? this.promptTokens);
    return { input, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output };
  }
}
