import type { EventReader, OnEvent } from "../../base/wire/events.ts";
import { type JsonObject, object, string, tryParse } from "../../base/wire/json.ts";
import { namesTier } from "../dialects/cache_tier.ts";
import type { Dialect, Usage } from "../dialects/dialect.ts";
import type { Answer } from "../engine/conversation.ts";

const PROMPT_FIELDS = ["cacheRead", "cacheWrite", "cacheWriteLong"] as const;
/** The fields in which the APIs send what a model writes. */
const WRITTEN = /^(?:text|delta|content|thinking|reasoning(?:_content)?|arguments|partial_json)$/;
/** The Responses API says again in these what its deltas have said. */
const REPEATS = /\.(?:added|done|completed|incomplete)$/;
/** Spares most events a parse. In the model's own text these quotes would be escaped. */
const MAY_BE_AN_ERROR = /"(?:error|response\.failed)"/;

/** Reads a successful response on the side: its usage, and whether it turns out to be a refusal. */
export class Tap {
  /** Whether something other than the opening has arrived. */
  opened = false;
  /** The error, if that came before any output. */
  refusal: unknown;
  /** The error, if that came after some output. */
  lateError: unknown;
  /** The latest report of the prompt itself, without a server tool's later rounds. */
  promptUsage: Usage | undefined;
  /** Called whenever `promptUsage` changes. */
  onReport?: () => unknown;
  /** Characters that the model has written since the last report of usage, if they are measured. */
  unreportedChars = 0;
  /** Whether usage came after the opening, which cannot tell of the output, if that is measured. */
  hasLateReport = false;
  #fields: JsonObject = {};
  #usage: Usage | undefined;
  #hasLaterRounds = false;
  #reader: EventReader;

  /** `overhear` is given each event's JSON before the client has it. */
  constructor(
    private readonly dialect: Dialect,
    private readonly overhear?: OnEvent,
    private readonly measuresOutput = false,
  ) {
    this.#reader = dialect.stream.reader((data, name) => this.#read(data, name));
  }

  /** What the response has shown so far. */
  answer(status: number): Answer {
    const accepted = status < 300 && this.refusal === undefined;
    return {
      accepted,
      promptUsage: this.promptUsage,
      usage: this.#usage,
      namesTier: namesTier(this.#fields),
    };
  }

  feed(chunk: Uint8Array): void {
    this.#reader.feed(chunk);
  }

  end(): void {
    this.#reader.end();
  }

  #read(data: string, name?: string): void {
    const { stream } = this.dialect;
    this.overhear?.(data, name);
    this.#hasLaterRounds ||= stream.startsARound?.test(data) ?? false;
    if (this.opened && (name === "error" || MAY_BE_AN_ERROR.test(data))) {
      this.lateError ??= stream.errorIn(object(tryParse(data)), name);
    }
    const mayReport = !this.opened || stream.hasUsage.test(data);
    if (!mayReport && !this.measuresOutput) return;
    const payload = object(tryParse(data));
    if (mayReport) this.#readReport(payload, name);
    if (this.measuresOutput && !stream.isOpening(payload, name)) this.#measure(payload);
  }

  #readReport(payload: JsonObject, name?: string): void {
    const { stream } = this.dialect;
    if (!this.opened) this.refusal = stream.errorIn(payload, name);
    this.opened ||= !stream.isOpening(payload, name);

    this.#merge(object(this.dialect.usageIn(payload)));
    const usage = this.#usage = this.dialect.usage(this.#fields);
    if (!usage?.input || !this.#correctsThePrompt(usage)) return;
    this.promptUsage = usage;
    this.onReport?.();
  }

  #measure(event: JsonObject): void {
    const reported = object(this.dialect.usageIn(event));
    const isReport = Object.values(reported).some((it) => Number(it) > 0);
    this.hasLateReport ||= isReport;
    // Some gateways report the prompt alone.
    if (isReport && this.#usage?.output) this.unreportedChars = 0;
    else if (!REPEATS.test(string(event.type))) this.unreportedChars += charsWritten(event);
  }

  /** Later reports are cumulative, with null or 0 for what they leave out. */
  #merge(reported: JsonObject): void {
    const before = this.#usage;
    const own = this.dialect.usage(reported);
    // A gateway that first called the whole prompt uncached may now say that none of it was.
    const isFirstSplit = own && before && cachedIn(own) > 0 && cachedIn(before) === 0;
    const replacesZeros = isFirstSplit && own.input >= before.input / 2;
    for (const [field, value] of Object.entries(reported)) {
      if (value || !(field in this.#fields) || (replacesZeros && value === 0)) {
        this.#fields[field] = value;
      }
    }
  }

  /** Some gateways open with a guess, and report the size or the cache only at the end. */
  #correctsThePrompt(usage: Usage): boolean {
    const first = this.promptUsage;
    if (!first) return true;
    const isSameSize = usage.input === first.input;
    if (isSameSize) return PROMPT_FIELDS.some((field) => usage[field] !== first[field]);
    // A report that told of the cache was no guess, so whatever it has grown by is another round.
    return !this.#hasLaterRounds && cachedIn(first) === 0;
  }
}

function charsWritten(value: unknown, field = ""): number {
  if (typeof value === "string") return WRITTEN.test(field) ? value.length : 0;
  if (typeof value !== "object" || !value) return 0;
  return Object.entries(value).reduce((sum, [key, inner]) => sum + charsWritten(inner, key), 0);
}

function cachedIn({ cacheRead, cacheWrite }: Usage): number {
  return cacheRead + cacheWrite;
}
