import { Allocation, type Texts } from "./allocation.ts";
import type { Cut, Rung, Trim } from "./cut.ts";
import { Files } from "./files/files.ts";
import { countBelow, type History } from "./history.ts";
import { InForce } from "./in_force.ts";
import { layoutFor, MOST_REPLY_TOKENS, STANDING_STATE } from "./layout.ts";
import { type Budget, ceilingOf, limitFor, standingRoom } from "./limit.ts";
import { pinnedBefore } from "./pins.ts";
import { type Restoration, restorations } from "./pointers.ts";
import type { RuleSettings } from "./settings.ts";
import { Draft } from "./summary.ts";
import { CHARS_PER_TOKEN } from "./text.ts";

/** Shares of the room: what the record of the work may take, and the least that a summary gets. */
const RECORD_SHARE = 1 / 2;
const FLOOR_SHARE = 1 / 4;
/** The most of the room that the working set takes. */
const WORKING_SHARE = 1 / 4;
/** What the markers for standing state that gives way may take. */
const SQUEEZE_SLACK = 1 / 4;
/** Adding up a message's size is this share of a visit. */
const SUM_EFFORT = 1 / 32;
/** Even with no room at all, this much of the newest instruction is kept. */
const LEAST_HUMAN_CHARS = 1000;

/** All that a new cut depends on of the one before it. */
type Previous = Pick<Cut, "tailStart"> | undefined;

/** Where to cut a history, and how large it then is. Sizes are estimated tokens unless they say otherwise. */
export class Rule {
  /** How many messages it has visited, counting each visit. */
  effort = 0;
  #inForce: InForce;

  constructor(
    readonly history: History,
    private readonly texts: Texts,
    readonly settings: RuleSettings,
    readonly budget: Budget,
    readonly trims: readonly Trim[] = [],
    private readonly files = new Files(history),
  ) {
    this.#inForce = new InForce(history);
  }

  /** The size of a request that ends at `end` and goes out under `cut`. */
  size(cut: Cut | undefined, end: number): number {
    if (!cut) return this.history.headTokens + this.#tokens(0, end);
    return this.#base(cut) + cut.summaryTokens + cut.workingTokens + this.#tailTokens(cut, end);
  }

  /** The pointers that `cut` would leave pointing at nothing in a request that ends at `end`. */
  restorations(cut: Cut | undefined, end: number): Restoration[] {
    return cut ? restorations(this.history, cut, end) : [];
  }

  /** The limit under `cut`, in real tokens. */
  limit(cut: Cut | undefined): number {
    return limitFor(this.budget, this.base(cut));
  }

  /** Whether a request that ends at `end` is within the limit under `cut`. */
  fits(cut: Cut | undefined, end: number): boolean {
    return Math.floor(this.size(cut, end) * this.budget.scale) <= this.limit(cut);
  }

  /** Whether the budget now leaves less room than `cut` was chosen for. */
  hasLessRoomThanAt(cut: Cut): boolean {
    const room = this.limit(cut) / this.budget.scale - this.#base(cut);
    return room < Math.max(cut.room, cut.workingRoom / WORKING_SHARE) - 1;
  }

  /** Whether a result from `start` up to `end` answers a call that `cut` folded away. */
  orphansAResult({ tailStart, pinned }: Cut, start: number, end: number): boolean {
    const isFolded = (at: number) => at < tailStart && pinned[countBelow(pinned, at)] !== at;
    return this.history.lateResultsIn(start, end).some(({ call }) => isFolded(call));
  }

  /**
   * The cut to follow `previous` for a request that ends at `end`, if there is a turn to fold.
   * Dropping lines stops at `floorShare` of the room.
   */
  choose(previous: Previous, end: number, floorShare = FLOOR_SHARE): Cut | undefined {
    const tailStarts = this.#tailStarts(previous, end);
    const steps = tailStarts.flatMap((tailStart, index): [number, Rung][] =>
      index === 0 ? [[tailStart, 0], [tailStart, 1]] : [[tailStart, 2]]
    );
    let draft;
    for (const [tailStart, rung] of steps) {
      draft = this.#draft(previous, end, tailStart, rung);
      if (draft.cut.summaryTokens <= draft.allowance) return draft.cut;
    }
    if (!draft) return undefined;
    const cut = withoutOldestLines(draft, floorShare);
    const excess = this.size(cut, end) - ceilingOf(this.budget);
    const isOverTheLimit = !this.fits(cut, end) && cut.workingTokens > 0;
    if (!isOverTheLimit && (excess <= 0 || cut.standingTokens === 0)) return cut;
    // The working set gives way to a large live turn. Standing state does only to avoid a refusal.
    const stillOver = excess - cut.workingTokens;
    const most = cut.standingTokens - (stillOver > 0 ? stillOver + SQUEEZE_SLACK * cut.room : 0);
    const squeezed = this.#draft(previous, end, cut.tailStart, draft.cut.rung, Math.max(0, most));
    return withoutOldestLines(squeezed, 0);
  }

  /** A cut of the same turns, sized for the summary that they give now. */
  again({ spanStart, tailStart, end, rung }: Cut): Cut {
    const draft = this.#draft({ tailStart: spanStart }, end, tailStart, rung === 3 ? 2 : rung);
    return withoutOldestLines(draft, FLOOR_SHARE);
  }

  /** Where the tail may start, longest tail first. */
  #tailStarts(previous: Previous, end: number): number[] {
    const { turnStarts, replyStarts, entries } = this.history;
    let turns = countBelow(turnStarts, end);
    // A prefilled reply belongs to the live turn, which is never folded.
    const replyStart = replyStarts[countBelow(replyStarts, end) - 1];
    if (entries[end - 1]?.author === "model" && replyStart === turnStarts[turns - 1]) turns--;
    const unfolded = countBelow(turnStarts, (previous?.tailStart ?? 0) + 1);
    const oldest = Math.max(unfolded, turns - Math.max(1, this.settings.keepRecent));
    if (oldest < turns) return turnStarts.slice(oldest, turns);
    return previous ? [previous.tailStart] : [];
  }

  #draft(previous: Previous, end: number, tailStart: number, rung: Rung, most = Infinity) {
    const { history, settings, budget } = this;
    const layout = layoutFor(settings);
    const [inForce, files] = [this.#inForce.at(end), this.files.at(end)];
    const sources = { ...this.texts, history, inForce, files, settings, labelled: layout.labelled };
    const pinned = pinnedBefore(history, inForce, tailStart, end);
    const unfoldable = this.#base({ pinned, standingTokens: 0 });
    const reach = countBelow(history.turnStarts, tailStart) - settings.reachBackTurns;
    const extent = {
      end,
      spanStart: Math.min(previous?.tailStart ?? 0, history.turnStarts[reach] ?? 0),
      tailStart,
      pinned,
      rung,
      standingRoom: Math.min(most, standingRoom(budget, unfoldable)),
      keepsAttachments: !budget.isAfterRefusal,
    };
    const kept = new Allocation();
    const withNoRoom = { ...sources, cut: { ...extent, ...this.#roomsIn(0) } };
    const standingTokens = kept.fill(layout.standing, withNoRoom, extent.standingRoom);
    const state = kept.of(STANDING_STATE);

    const base = unfoldable + standingTokens;
    const wholeRoom = limitFor(budget, base) / budget.scale - base;
    const rooms = this.#roomsIn(wholeRoom);
    const selection = { ...extent, ...rooms, workingRoom: most < Infinity ? 0 : rooms.workingRoom };
    const summary = new Draft(layout, { ...sources, cut: selection }, kept);
    const carried = pinned.length + inForce.lasting.size + state.kept.length + state.leftOut.length;
    this.effort += carried + end - extent.spanStart;
    const cut: Cut = {
      ...selection,
      standingTokens,
      omittedState: state.leftOut.length +
        (layout.standing.length > 0 ? inForce.forgottenState : 0),
      workingTokens: summary.workingTokens,
      droppedLines: 0,
      summaryTokens: summary.tokens(),
    };
    // In a deep cut the replies and the working set come on top of the room.
    const target = Math.min(
      rooms.room * layout.targetShare + summary.replyTokens,
      wholeRoom * layout.targetShare - summary.workingTokens,
    );
    return { cut, summary, allowance: target - this.#tailTokens(cut, end) };
  }

  /** How the room between the base and the limit is divided. */
  #roomsIn(wholeRoom: number): Pick<Cut, "room" | "humanChars" | "recordRoom" | "workingRoom"> {
    const { cutRoom = Infinity, scale } = this.budget;
    const room = Math.min(wholeRoom, cutRoom / scale);
    return {
      room,
      humanChars: Math.floor(Math.max(LEAST_HUMAN_CHARS, room * RECORD_SHARE * CHARS_PER_TOKEN)),
      recordRoom: Math.min(room * RECORD_SHARE + MOST_REPLY_TOKENS, wholeRoom * RECORD_SHARE),
      workingRoom: Math.min(this.settings.workingSet / scale, wholeRoom * WORKING_SHARE),
    };
  }

  /** What no cut would remove of a request under `cut`. */
  base(cut: Cut | undefined): number {
    return cut ? this.#base(cut) : this.history.headTokens;
  }

  #base({ pinned, standingTokens }: Pick<Cut, "pinned" | "standingTokens">): number {
    this.effort += pinned.length * SUM_EFFORT;
    const pinnedTokens = pinned.reduce((sum, at) => sum + this.#tokens(at, at + 1), 0);
    return this.history.headTokens + pinnedTokens + standingTokens;
  }

  #tailTokens(cut: Cut, end: number): number {
    const { pointers } = this.history;
    this.effort += (countBelow(pointers, end) - countBelow(pointers, cut.tailStart)) * SUM_EFFORT;
    const restored = this.restorations(cut, end).reduce((sum, { tokens }) => sum + tokens, 0);
    return this.#tokens(cut.tailStart, end) + restored;
  }

  #tokens(start: number, end: number): number {
    return this.trims.reduce(
      (sum, { at, savedTokens }) => at >= start && at < end ? sum - savedTokens : sum,
      this.history.tokens(start, end),
    );
  }
}

/**
 * The last shrinking step. However large the tail, the summary keeps `floorShare` of the room, and
 * some of that is for the span's lines however large the record.
 */
function withoutOldestLines(
  { cut, summary, allowance }: { cut: Cut; summary: Draft; allowance: number },
  floorShare: number,
): Cut {
  const floor = cut.room * floorShare;
  const { spanShare } = summary.layout;
  const withSomeLines = spanShare > 0 ? summary.tokens(Infinity) + floor * spanShare : 0;
  const excess = cut.summaryTokens - Math.max(allowance, floor, withSomeLines);
  if (excess <= 0) return cut;
  const droppedLines = summary.linesToDrop(excess);
  return { ...cut, rung: 3, droppedLines, summaryTokens: summary.tokens(droppedLines) };
}
