// What the state machine in exchange.ts is given, and what it gives back.

import { type Calibration, type Decision, type Reason, UNCUT } from "../compaction/cut.ts";
import type { History } from "../compaction/history.ts";
import type { Threshold } from "../compaction/limit.ts";
import type { RuleSettings } from "../compaction/settings.ts";
import type { Usage } from "../dialects/dialect.ts";
import type { CacheHabits } from "../models/cache_lifetime.ts";
import type { CacheContents, MissCause } from "../models/prompt_cache.ts";
import type { ModelFacts } from "../store/model_facts.ts";
import type { Meaning } from "./refusal.ts";
import type { Summary } from "./summary_cache.ts";
import type { Messages } from "./texts.ts";

/** All that is known of a conversation between two requests. It holds no text. */
export interface ConversationState {
  /** Messages after the head in its last request, or -1 if it has never been seen. */
  depth: number;
  decision: Decision;
  calibration?: Calibration;
  /** Its last answered request to each model, newest first. Each model has a cache of its own. */
  cached: readonly CachedRequest[];
  /** Absent until its first re-read. */
  toll?: Toll;
  /** A hold that store format 2 kept here. It stands until the user gives an order about it. */
  isHeld?: boolean;
}

/** What a conversation's cliffs have cost it. */
export interface Toll {
  /** Real tokens of its reads of something that a cliff had dropped. */
  rereadTokens: number;
}

/** What a request left in the provider's cache, and when. */
export interface CachedRequest extends CacheContents {
  depth: number;
  isLongLived: boolean;
  /** The lifetime that it asked for, unless the answer named another tier. */
  askedMs?: number;
}

export const NEVER_SEEN: ConversationState = { depth: -1, decision: UNCUT, cached: [] };

/** One request, however it arrived. */
export interface ModelRequest extends Messages {
  model: string;
  settings: EngineSettings;
  history: History;
  /** The most tokens that it lets the model write. */
  outputAllowance: number | undefined;
  /** The window that it asks for in place of the usual one, in tokens. */
  askedWindow?: number;
  /** How long it asks the provider to cache its history. */
  askedCacheMs?: number;
  /** The hash chain over the head and the `depth` messages after it. */
  hashAt(depth: number): string;
}

/** The settings for one request. */
export interface EngineSettings {
  rule: RuleSettings;
  /** Undefined leaves it to the model's window. */
  threshold: Threshold | undefined;
  /** The user's own threshold, if that one is a project's. */
  withoutProject?: { threshold?: Threshold };
  timing: "auto" | "size";
  /** The user named the timing, so it holds even where cliff sees nothing to save. */
  isTimingChosen: boolean;
  preset?: "paper";
  calibrate: boolean;
  strict: boolean;
  /** Decide as usual, but send each request as it came. */
  shadow: boolean;
  /** Equal for settings that give the same entries and the same cuts. */
  key: string;
  /** The key with `--recall` the other way, which changes a summary's markers but not where to cut. */
  twinKey: string;
}

/** One way to send a request. Sizes are estimated tokens, unless they say otherwise. */
export interface Send {
  decision: Decision;
  summary: Summary | undefined;
  /** The decision changes the request. */
  rewrites: boolean;
  /** The client's own bytes go out: the decision changes nothing, or is only a shadow's. */
  asItCame: boolean;
  /** Under the decision; or as it came, if the provider has refused the decision's rewrite. */
  estimate: number;
  /** In real tokens. */
  limit: number;
  fits: boolean;
  /** Cliffs made for this request: more than one only for a history not seen before. */
  cliffs: number;
  /** To be learned if this send is accepted. */
  lessons?: Pick<ModelFacts, "window" | "limits">;
}

/** How the last send ended. */
export interface Answer {
  accepted: boolean;
  /** The size of the body. */
  sentBytes?: number;
  /** What the provider reported of this prompt. `usage` adds a server tool's later rounds. */
  promptUsage?: Usage;
  usage?: Usage;
  /** The usage says which tier the cache was written in. */
  namesTier?: boolean;
}

/** Why a request went out uncompacted. */
export type PassthroughReason =
  | "unreadable"
  | "too_complex"
  | "unknown_encoding"
  | "server_history"
  | "internal_error"
  | "rewrite_refused";

/** The one record of what happened to a request. Everything that counts reads this. */
export interface Outcome {
  /** Epoch milliseconds. */
  time: number;
  model: string;
  /** In "shadow" mode the cliff and the sizes are what would have been. */
  mode: "live" | "shadow";
  accepted: boolean;
  /** The conversation goes on under a new cut. */
  cliff: boolean;
  /** Why, if it does. */
  reason?: Reason;
  /** Set once a cliff has dropped anything. */
  rereads?: {
    /** Reads in this request of something that a cliff dropped, and their real tokens. */
    count: number;
    tokens: number;
    /** Their share of this step's calls. So much of the request would not have been made. */
    share: number;
    /** Real tokens of earlier re-reads, which the uncut history would not hold. */
    carried: number;
  };
  /** The kinds of refusal that a remedy overcame. */
  recoveries: Meaning[];
  passthrough?: { reason: PassthroughReason; detail?: string };
  /** Calibrated tokens. A request that could not be looked into has none. */
  sizes?: { asItCame: number; sent: number; limit: number; threshold: number };
  /** What the provider's report shows that `asItCame` and `sent` should be multiplied by. */
  correction?: number;
  /** How the provider failed it, if it did. A request that the client gave up has none. */
  error?: string;
  /** The error was that the provider was down or busy, and not a fault in the request. */
  isOutage?: boolean;
  /** Pieces of standing state that its cliff was the first to leave out. */
  omittedState: number;
  usage?: Usage;
  /** Estimated: the usage without cliff, or in shadow mode with it. */
  otherUsage?: Usage;
  /** Real tokens that it repeated from the request before, unless a cliff came between. */
  repeated?: number;
  miss?: MissCause;
}

/** What an answer leaves behind. */
export interface Conclusion {
  state: ConversationState;
  /** The facts about the model that have changed. */
  learned: Partial<ModelFacts>;
  /** The upstream's habits, with this request in them. */
  habits: CacheHabits;
  outcome: Outcome;
}
