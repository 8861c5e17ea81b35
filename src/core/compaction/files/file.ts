import type { PlacedUse } from "../history.ts";
import type { Edit } from "./action.ts";
import { holdsPrivateKey } from "./credentials.ts";
import { View } from "./view.ts";

/** The output that a use stands with. Entries hold none, so it comes from the request. */
export type OutputOf = (placed: PlacedUse) => string;

/** A read or an edit counts half as much this many steps later. */
const HALF_LIFE_STEPS = 100;
/** After so many uses without a whole read, a view starts afresh. */
const MOST_USES = 400;
const MOST_DOUBTS = 3;
const MOST_EDITS = 50;

/** One file, as far as the history has told of it. */
export class KnownFile {
  /** The calls since its text was first seen that may have changed it, oldest first. */
  doubts: PlacedUse[] = [];
  /** What made its text worthless, until it is read again. */
  lostTo: PlacedUse | undefined;
  /** The client's word that someone else has changed it, until it is read again. */
  notice: PlacedUse | undefined;
  /** The `order` of the last use that may have changed it, and of the last that was no edit tool's. */
  changedAt = -1;
  disturbedAt = -1;
  wasCreated = false;
  /** The step of its latest use, and its reads and edits as they counted then. */
  step = 0;
  #reads = 0;
  #edits = 0;
  /** The uses that its text comes from, and how many of them the view has had. */
  #uses: PlacedUse[] = [];
  #played = 0;
  #view = new View();
  /** Its latest edits, which outlast a new read of it. */
  #latestEdits: Edit[] = [];

  constructor(readonly path: string) {}

  get hasText(): boolean {
    return this.#uses.length > 0;
  }

  /** Its reads and edits, each counting for less with every step up to `now`. */
  activity(now: number): { reads: number; edits: number } {
    const decay = 0.5 ** ((now - this.step) / HALF_LIFE_STEPS);
    return { reads: this.#reads * decay, edits: this.#edits * decay };
  }

  count(step: number, as?: "read" | "edit"): void {
    const { reads, edits } = this.activity(step);
    this.#reads = reads + Number(as === "read");
    this.#edits = edits + Number(as === "edit");
    this.step = step;
  }

  /** Adds a use that shows or changes its text. */
  add(placed: PlacedUse): void {
    if (this.#uses.length >= MOST_USES) this.forget();
    this.#uses.push(placed);
    const { action } = placed.use;
    if (action.is !== "edited") return;
    this.#latestEdits = [...this.#latestEdits, ...action.edits].slice(-MOST_EDITS);
  }

  /** The lines that the agent has lately put into it. */
  get editedLines(): Set<string> {
    return new Set(this.#latestEdits.flatMap((edit) => edit.new.split("\n")));
  }

  forget(): void {
    this.#uses = [];
    this.#played = 0;
    this.#view = new View();
    this.doubts = [];
  }

  /** It has changed, and its new text is not known. */
  lose(placed: PlacedUse): void {
    if (this.hasText || this.lostTo) this.lostTo = placed;
    this.changedAt = this.disturbedAt = placed.order;
    this.forget();
  }

  /** It may have changed. */
  doubt(placed: PlacedUse): void {
    this.changedAt = this.disturbedAt = placed.order;
    if (!this.hasText) return;
    const others = this.doubts.filter(({ use }) => use.by !== placed.use.by);
    this.doubts = [...others, placed].slice(-MOST_DOUBTS);
  }

  /** Takes over the text of a file that was moved here. */
  inherit(moved: KnownFile): void {
    this.forget();
    this.#uses = [...moved.#uses];
    this.#reads = moved.#reads;
    this.#edits = moved.#edits;
    this.step = moved.step;
    this.doubts = moved.doubts;
    this.wasCreated = moved.wasCreated;
    this.lostTo = undefined;
  }

  /** Its text now. Outputs are decoded only when this is asked for, and each only once. */
  view(outputOf: OutputOf): View {
    for (const placed of this.#uses.slice(this.#played)) play(this.#view, placed, outputOf);
    this.#played = this.#uses.length;
    return this.#view;
  }
}

function play(view: View, placed: PlacedUse, outputOf: OutputOf): void {
  const { action } = placed.use;
  switch (action.is) {
    case "read": {
      const output = outputOf(placed);
      const seen = holdsPrivateKey(output) ? undefined : action.seenIn(output);
      return seen && view.see(seen, placed);
    }
    case "printed": {
      const text = action.textIn(outputOf(placed));
      if (!text || holdsPrivateKey(text)) return;
      return view.write(text, placed);
    }
    case "noticed":
      return action.seen && view.see(action.seen, placed);
    case "wrote":
      return action.appends ? view.append(action.text, placed) : view.write(action.text, placed);
    case "edited":
      return view.edit(action.edits, placed);
  }
}
