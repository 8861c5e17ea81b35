// Who pays in quota, and how much of it is used. Nothing of a credential is kept.

import { bearerToken } from "../upstreams/credentials.ts";
import type { Allowance } from "./events.ts";

const HOUR_S = 3600;
const ANTHROPIC_WINDOWS = { "5h": 5 * HOUR_S, "7d": 7 * 24 * HOUR_S };
const LONGEST_WINDOW_S = 366 * 24 * HOUR_S;
/** Use can pass the allowance, but a figure beyond this is in some other unit. */
const MOST_USED = 2;

/** Whether a request is made with a Claude, ChatGPT or Google login, and not with an API key. */
export function isSubscription({ headers, url }: Request): boolean {
  const token = bearerToken(headers);
  if (!token) return false;
  return token.startsWith("sk-ant-oat") ||
    /(?:^|,)\s*oauth-/.test(headers.get("anthropic-beta") ?? "") ||
    headers.has("chatgpt-account-id") ||
    new URL(url).pathname.includes("/v1internal:");
}

/** The allowances that each plan's latest answer reported. Times are epoch seconds. */
export class Allowances {
  #byPlan = new Map<Allowance["plan"], Allowance[]>();

  /** Takes in an answer's headers. A refusal has them too, and that is when they matter most. */
  note(headers: Headers, now: number): void {
    for (const reported of [claudeAllowances(headers, now), chatGptAllowances(headers, now)]) {
      if (reported[0]) this.#byPlan.set(reported[0].plan, reported);
    }
  }

  /** Those whose window has not ended since. */
  current(now: number): Allowance[] {
    return [...this.#byPlan.values()].flat()
      .filter((it) => now < (it.resets_at ?? it.reported_at + it.window_s));
  }
}

/** Anthropic gives use as a fraction. */
function claudeAllowances(headers: Headers, now: number): Allowance[] {
  return Object.entries(ANTHROPIC_WINDOWS).flatMap(([name, window_s]) => {
    const figure = (field: string) =>
      numberIn(headers, `anthropic-ratelimit-unified-${name}-${field}`);
    const [used, resets_at] = [figure("utilization"), figure("reset")];
    return plausible({ plan: "Claude", window_s, used, resets_at, reported_at: now });
  });
}

/** OpenAI gives a percentage. Which window is the primary one depends on the plan. */
function chatGptAllowances(headers: Headers, now: number): Allowance[] {
  return ["primary", "secondary"].flatMap((name) => {
    const figure = (field: string) => numberIn(headers, `x-codex-${name}-${field}`);
    return plausible({
      plan: "ChatGPT",
      window_s: figure("window-minutes") * 60,
      used: figure("used-percent") / 100,
      resets_at: figure("reset-at") || now + figure("reset-after-seconds"),
      reported_at: now,
    });
  });
}

/** Nothing if its use or window makes no sense; without its reset if only that makes none. */
function plausible(allowance: Allowance): Allowance[] {
  const { used, window_s, resets_at, reported_at } = allowance;
  if (!(used <= MOST_USED && window_s >= 60 && window_s <= LONGEST_WINDOW_S)) return [];
  const wait = (resets_at ?? NaN) - reported_at;
  return [{ ...allowance, resets_at: wait > 0 && wait <= 2 * window_s ? resets_at : null }];
}

/** NaN unless the header is a plain number, zero or more. */
function numberIn(headers: Headers, name: string): number {
  const text = headers.get(name) ?? "";
  return /^\d+(?:\.\d+)?$/.test(text) ? Number(text) : NaN;
}
