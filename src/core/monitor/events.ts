// What the control routes report. None of it holds conversation text.

import type { Reason } from "../compaction/cut.ts";
import type { Mode, Tally } from "../tally/tally.ts";
import type { Upstreams } from "../upstreams/providers.ts";

/** One send to a provider. */
export interface SendEvent {
  seq: number;
  /** Epoch seconds. */
  t: number;
  /** "pass": as it came. "match": under an earlier cut. "compact": under a new one. */
  kind: "pass" | "match" | "compact";
  sid: string;
  /** A side call, such as a request for a title. */
  aux: boolean;
  model: string;
  dialect: string;
  /** The index of the tail's first message, or 0. */
  cut: number;
  total: number;
  out_msgs: number;
  est_in: number;
  est_out: number;
  /** The part that the conversation's previous request did not have. */
  est_new: number;
  /** Tool calls in the model's last reply. */
  calls: number;
  /** Cliffs made for this send. */
  steps: number;
  /** Why, if it makes any. */
  cliff_reason?: Reason;
  rung: number;
  fp: string;
  /** Pieces of standing state that its cut had no room for. */
  standing_omitted: number;
  limit: number;
  /** 1, or more when a refusal is being remedied. */
  attempt: number;
  /** Why cliff could not look at the history. */
  reason?: string;
  /** Set in shadow mode, where the request went as it came whatever `kind` says. */
  shadow?: true;
}

/** What the provider reported for send number `send`. */
export interface UsageEvent {
  t: number;
  send: number;
  sid: string;
  input: number;
  cache_read: number;
  cache_write: number;
  output: number;
}

/** How the request ended whose last send was number `send`. There is one for each request. */
export interface OutcomeEvent {
  t: number;
  send: number;
  sid: string;
  accepted: boolean;
  /** The conversation goes on under a new cut. */
  cliff: boolean;
  cliff_reason?: Reason;
  /** The kinds of refusal that a remedy overcame. */
  recoveries: string[];
  not_sent: number;
  /** The fields from here on are missing from an earlier release's events. */
  mode?: Mode;
  /** The send's `est_out`, if the provider's report has corrected it. */
  tokens?: number;
  /** The conversation's tally and the proxy's, with this request in them. */
  tally?: Tally;
  total?: Tally;
}

/** Something that the user should know. */
export interface TroubleEvent {
  t: number;
  sid: string;
  message: string;
}

/** Requests of one conversation that have passed through in a row, and why the last one did. */
export interface Streak {
  reason: string;
  requests: number;
}

/** A conversation that is not being compacted. `id` is the `sid` of its events. */
export interface NotCompacted extends Streak {
  id: string;
  agent: string;
}

/** Follows each request of a conversation that is not being compacted, and the one that ends that. */
export interface CompactionEvent {
  t: number;
  sid: string;
  /** The reason, or null once it has ended. */
  not_compacted: string | null;
}

/** How much of one of a subscription's allowances is used, as its provider last reported. */
export interface Allowance {
  plan: "Claude" | "ChatGPT";
  window_s: number;
  /** 1 is all of it. */
  used: number;
  /** Epoch seconds. */
  resets_at: number | null;
  reported_at: number;
}

/** The answer to `GET /__cliff__/status`. */
export interface Status {
  name: "cliffcompaction";
  version: string;
  pid: number;
  shadow: boolean;
  strict: boolean;
  threshold_tokens: number;
  /** The threshold is lower for models with a smaller window. */
  threshold_by_model: boolean;
  /** Such as `50%`, if the threshold is a share of each model's window. */
  threshold_share: string | null;
  /** The models that have settings of their own. */
  model_patterns: string[];
  timing: "auto" | "size";
  working_set: number;
  keep_recent: number;
  store_entries: number;
  store_bytes: number;
  store_path: string;
  store_problem: string | null;
  sessions_tracked: number;
  code_stale: boolean;
  watchers: number;
  uptime_s: number;
  requests: number;
  cliffs: number;
  cliffs_by_reason: Partial<Record<Reason, number>>;
  tokens_not_sent: number;
  /** All that this proxy has counted since it started. */
  tally: Tally;
  /** Some request has come with a subscription login. */
  subscription: boolean;
  allowances: Allowance[];
  over_limit: number;
  /** Pieces of standing state that a cliff had no room for, each counted once. */
  standing_omitted: number;
  /** The last limit that had to be above the threshold. */
  raised_limit: number | null;
  passthrough: Record<string, number>;
  /** Only conversations that were active in the last hour. */
  not_compacted: NotCompacted[];
  recoveries: Record<string, number>;
  learned_windows: { upstream: string; model: string; tokens: number; expires_in_s: number }[];
  upstreams: Upstreams;
  /** An upstream has a credential or a query that `upstreams` leaves out. */
  upstreams_redacted: boolean;
}
