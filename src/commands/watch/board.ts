import { LRUCache } from "lru-cache";
import { brief } from "../../base/terminal/format.ts";
import { printable } from "../../base/terminal/printable.ts";
import type { SendEvent } from "../../core/monitor/events.ts";
import { notBeingCompacted } from "../../core/monitor/passthrough_reasons.ts";
import type { Target } from "../../core/server/run_notes.ts";
import { reasonInWords } from "../../core/tally/figures.ts";
import { added, type Mode, type Tally } from "../../core/tally/tally.ts";
import { shortName } from "../live/asking.ts";
import type { Happening } from "./follow.ts";

/** One conversation's row. */
export interface Conversation {
  last: SendEvent;
  /** Each recent request's size as a share of its limit. */
  fills: number[];
  tally: Tally;
  /** Its last request met trouble. */
  troubled: boolean;
  /** The reason, while it is not being compacted. */
  notCompacted: string | null;
}

/** One line of recent events. */
export interface Note {
  text: string;
  tone: "plain" | "quiet" | "cliff" | "trouble";
}

type Event = Exclude<Happening, { type: "names" }>;

/** What one proxy has counted. */
interface Total {
  mode: Mode;
  tally: Tally;
  /** The proxy sends its own sums, so the watcher adds nothing up. */
  isReported: boolean;
}

const MOST_ROWS = 200;
const MOST_FILLS = 200;

const KIND_WORDS: Record<Mode, Record<SendEvent["kind"], string>> = {
  live: { pass: "unchanged", match: "shortened", compact: "cliff" },
  shadow: { pass: "unchanged", match: "unchanged", compact: "would-be cliff" },
};

/** What the watcher knows, built from the events that it has seen. */
export class Board {
  /** Most recently active first. */
  readonly conversations = new LRUCache<string, Conversation>({ max: MOST_ROWS });
  readonly names = new LRUCache<string, string>({ max: 4 * MOST_ROWS });
  readonly notes: Note[] = [];
  readonly connected = new Map<string, Target>();
  /** By origin. */
  readonly totals = new LRUCache<string, Total>({ max: MOST_ROWS });

  /** Takes a happening in, and gives its line if it has one. */
  add(happening: Happening): Note | undefined {
    if (happening.type === "names") {
      for (const row of happening.rows) this.names.set(row.id, shortName(row));
      return undefined;
    }
    if (this.#isRepeated(happening)) return undefined;
    this.#count(happening);
    const note = noteFor(happening, this.names);
    if (!note) return undefined;
    const time = new Date(happening.t * 1000).toTimeString().slice(0, 8);
    note.text = `${time}  ${printable(note.text)}`;
    if (this.notes.push(note) > MOST_ROWS) this.notes.shift();
    return note;
  }

  #isRepeated(happening: Event): boolean {
    return happening.type === "compaction" &&
      happening.not_compacted === this.conversations.peek(happening.sid)?.notCompacted;
  }

  #count(happening: Event): void {
    if (happening.type === "link") {
      const { up, target } = happening;
      return void (up
        ? this.connected.set(target.origin, target)
        : this.connected.delete(target.origin));
    }
    const known = this.conversations.get(happening.sid);
    if (happening.type === "trouble" && known) known.troubled = true;
    if (happening.type === "compaction" && known) known.notCompacted = happening.not_compacted;
    if (happening.type === "outcome" || happening.type === "usage") this.#tally(happening, known);
    if (happening.type === "outcome" && known?.last.seq === happening.send && happening.tokens) {
      known.last = { ...known.last, est_out: happening.tokens };
      known.fills.splice(-1, 1, fillOf(known.last));
    }
    if (happening.type !== "send" || happening.aux) return;
    const row = known ??
      { last: happening, fills: [], tally: added(), troubled: false, notCompacted: null };
    row.last = happening;
    row.troubled = happening.reason !== undefined;
    if (row.fills.push(fillOf(happening)) > MOST_FILLS) row.fills.shift();
    this.conversations.set(happening.sid, row);
  }

  #tally(event: Counted, row: Conversation | undefined): void {
    const { origin = "" } = event;
    const before = this.totals.get(origin);
    if (event.type === "outcome" && event.total) {
      const { mode = "live", total, tally } = event;
      this.totals.set(origin, { mode, tally: added(total), isReported: true });
      if (row && tally) row.tally = added(tally);
    } else if (event.type === "outcome" || !before?.isReported) {
      const part = partInEarlierEvent(event);
      this.totals.set(origin, {
        mode: "live",
        tally: added(before?.tally, part),
        isReported: false,
      });
      if (row) row.tally = added(row.tally, part);
    }
  }
}

type Counted = Extract<Event, { type: "outcome" | "usage" }>;

/** What an event adds to a tally, for an earlier release, which sends no sums. */
function partInEarlierEvent(event: Counted): Partial<Tally> {
  return event.type === "usage"
    ? { input: event.input, cacheRead: event.cache_read }
    // It tells of no cost, so none must be shown.
    : { requests: 1, unpriced: 1, cliffs: Number(event.cliff), notSent: event.not_sent };
}

function fillOf({ est_out, limit }: SendEvent): number {
  return limit > 0 ? est_out / limit : 0;
}

function noteFor(happening: Event, names: Board["names"]): Note | undefined {
  if (happening.type === "usage" || happening.type === "outcome") return undefined;
  if (happening.type === "link") {
    const { up, target } = happening;
    const text = `${up ? "watching" : "lost"} ${target.label} at ${target.origin}`;
    return { text, tone: up ? "quiet" : "trouble" };
  }
  const who = happening.sid.slice(0, 6).padEnd(6);
  if (happening.type === "trouble") {
    return { text: `${who}  ! ${happening.message}`, tone: "trouble" };
  }
  if (happening.type === "compaction") {
    const reason = happening.not_compacted;
    return reason
      ? { text: `${who}  ! ${notBeingCompacted(reason)}`, tone: "trouble" }
      : { text: `${who}  the warning that it is not being compacted has ended`, tone: "plain" };
  }
  const { kind, aux, model, est_in, est_out, total, out_msgs } = happening;
  const size = kind === "pass" ? brief(est_in) : `${brief(est_in)} → ${brief(est_out)}`;
  const why = happening.cliff_reason ? ` (${reasonInWords(happening.cliff_reason)})` : "";
  const detail = kind === "compact" ? `${why}, ${total} → ${out_msgs} messages` : "";
  const shadow = happening.shadow && kind !== "pass" ? "  (shadow: sent as it came)" : "";
  const words = KIND_WORDS[happening.shadow ? "shadow" : "live"];
  const width = Math.max(...Object.values(words).map((word) => word.length));
  const what = aux ? "side call" : words[kind];
  return {
    text: `${who}  ${what.padEnd(width)}  ${size}${detail}${shadow}  ${model}  ${
      names.get(happening.sid) ?? ""
    }`.trimEnd(),
    tone: aux ? "quiet" : kind === "compact" ? "cliff" : "plain",
  };
}
