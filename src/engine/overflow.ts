// The remedy for a request that is too long for the model: cut harder, and at last trim results.

import { scaleFrom } from "../compaction/limit.ts";
import { CHARS_PER_TOKEN } from "../compaction/text.ts";
import type { LearnedWindow } from "../store/model_facts.ts";
import { WINDOW_MARGIN } from "./budget.ts";
import { restored, trimmed } from "./edits.ts";
import type { Exchange, Outgoing } from "./exchange.ts";
import type { Refusal } from "./refusal.ts";
import { bytesOf } from "./reading.ts";
import { statedWindow } from "./stated_window.ts";

const WINDOW_LASTS_MS = 12 * 60 * 60 * 1000;
/** With only a refused size to go by, later requests stay this far under it. */
const UNSTATED_MARGIN = 0.8;
/** What share of the refused history to aim for when the window is unknown, by sends left. */
const BLIND_SHARES = [0, 0.1, 0.25, 0.4, 0.6];
/** A send is worth making without a trim if it is at most this share of the one refused. */
const WORTHWHILE = 0.9;
const LEAST_KEPT_CHARS = 200;
/** No script needs this many bytes for an estimated token; only base64 does. */
const MOST_TEXT_BYTES_PER_TOKEN = 14;

/** A smaller send than the one that overflowed, with the window to learn if it is accepted. */
export function afterOverflow(
  exchange: Exchange,
  sent: Outgoing,
  refusal: Refusal,
  sendsLeft: number,
): Outgoing | undefined {
  const { history, reading, context: { budget, facts } } = exchange;
  const stated = statedWindow(refusal, reading.dialect.outputAllowance(reading.envelope.fields));
  const scale = stated?.prompt ? stated.prompt / sent.estimate : facts.scale ?? budget.scale;
  const statedEstimate = stated ? stated.window / scale : Infinity;
  if (statedEstimate <= 0) return undefined;
  // A stated window is no guide if the refused request seemed to fit it, or the last cut by it did.
  const informed = statedEstimate < sent.estimate && sendsLeft > 1 && !sent.window?.stated;
  const base = Math.min(history.headTokens, sent.estimate);
  const room = Math.min(sent.estimate, sent.limit / budget.scale, statedEstimate) - base;
  const target = informed
    ? statedEstimate * WINDOW_MARGIN
    : base + Math.max(0, room) * (BLIND_SHARES[sendsLeft] ?? 0);
  const enough = informed || sendsLeft === 1 ? target : sent.estimate * WORTHWHILE;

  let next = smallerCut(exchange, sent, target);
  if (next.estimate > enough) next = smallerCut(exchange, next, target, 0);
  const folded = next;
  if (next.estimate > enough) next = withTrimmedResults(exchange, folded, target, false);
  // Attachments go last. A document can weigh far more than its estimate, so the last send has none.
  if (next.estimate > enough || next.estimate >= sent.estimate || sendsLeft === 1) {
    const withoutThem = withTrimmedResults(exchange, folded, target, true);
    if (withoutThem.decision.remedies.trims.some(dropsAnAttachment(exchange))) next = withoutThem;
  }
  if (next.estimate >= sent.estimate) return undefined;

  const byEstimate = statedEstimate < sent.estimate
    ? statedEstimate * WINDOW_MARGIN
    : sent.estimate * UNSTATED_MARGIN;
  // Attachments weigh what the estimate cannot see, and say nothing of how much text would fit.
  const bytesPerToken = (sent.body ?? reading.body).length / sent.estimate;
  const isText = bytesPerToken < MOST_TEXT_BYTES_PER_TOKEN && scaleFrom(scale, 1) !== undefined;
  const window: LearnedWindow = {
    tokens: stated?.window ?? Math.floor(sent.estimate * scale),
    stated: stated !== undefined,
    safeEstimate: isText ? byEstimate : Infinity,
    expiresAt: Date.now() + WINDOW_LASTS_MS,
  };
  const limit = Math.min(sent.limit, Math.ceil(Math.max(byEstimate, next.estimate) * budget.scale));
  return { ...next, limit, window: stated || isText ? window : undefined };
}

const dropsAnAttachment = ({ history }: Exchange) => ({ at }: { at: number }) =>
  history.entries[at]?.hasAttachments;

/** A new cliff for a limit of `target` estimated tokens, or `sent` if that is no smaller. */
function smallerCut(
  exchange: Exchange,
  sent: Outgoing,
  target: number,
  floorShare?: number,
): Outgoing {
  const { decision } = sent;
  const threshold = Math.min(target, sent.limit / exchange.context.budget.scale);
  const rule = exchange.rule(decision, { threshold, strict: true, scale: 1 });
  const cut = rule.choose(decision.cut, exchange.history.length, floorShare);
  const next = cut && exchange.under(exchange.cliff(decision, cut), 1);
  return next && next.estimate < sent.estimate ? next : sent;
}

/** Cuts the middle out of the live turn's results, halving what is kept until the request fits. */
function withTrimmedResults(
  exchange: Exchange,
  sent: Outgoing,
  target: number,
  dropsAttachments: boolean,
): Outgoing {
  const { history } = exchange;
  // Room is left for the turns to come, or the next request would overflow again.
  const goal = history.headTokens + (target - history.headTokens) * 3 / 4;
  let next = dropsAttachments ? trimmedTo(exchange, sent, 0, true) : sent;
  if (next.estimate >= sent.estimate) next = sent;
  let keepChars = Math.max(LEAST_KEPT_CHARS, (goal - history.headTokens) * CHARS_PER_TOKEN);
  for (; keepChars >= LEAST_KEPT_CHARS && next.estimate > goal; keepChars /= 2) {
    const candidate = trimmedTo(exchange, sent, Math.floor(keepChars), dropsAttachments);
    if (candidate.estimate < next.estimate) next = candidate;
  }
  return next;
}

/** The request with each result of its tail cut to `keepChars`; 0 leaves their text whole. */
function trimmedTo(
  exchange: Exchange,
  { decision }: Outgoing,
  keepChars: number,
  dropsAttachments: boolean,
): Outgoing {
  const { history, reading, context: { settings } } = exchange;
  const { cut, remedies } = decision;
  const tailStart = cut?.tailStart ?? 0;
  const restorations = exchange.rule(decision).restorations(cut, history.length);
  const pointers = Map.groupBy(restorations, ({ at }) => at);
  const earlier = new Map(remedies.trims.map((trim) => [trim.at, trim]));
  const trims = remedies.trims.filter(({ at }) => at < tailStart);
  for (
    const [offset, message] of reading.messages.slice(history.head.length + tailStart).entries()
  ) {
    const at = tailStart + offset;
    const own = pointers.get(at) ?? [];
    const whole = restored(reading, bytesOf(reading, message), own);
    if (whole.length <= keepChars && !dropsAttachments && !earlier.has(at)) continue;
    const trim = {
      at,
      keepChars: keepChars || (earlier.get(at)?.keepChars ?? 0),
      dropsAttachments: dropsAttachments || earlier.get(at)?.dropsAttachments,
    };
    const left = trimmed(reading, whole, trim, settings.userResults);
    if (left === whole) continue;
    const tokens = own.reduce((sum, it) => sum + it.tokens, message.entry.tokens);
    const tokensLeft = trim.dropsAttachments
      ? left.length / CHARS_PER_TOKEN
      : tokens * left.length / whole.length;
    if (tokensLeft < tokens) trims.push({ ...trim, savedTokens: tokens - tokensLeft });
  }
  return exchange.under(
    { ...decision, madeAt: history.length, remedies: { ...remedies, trims } },
    1,
  );
}
