import { countBelow, type History, type Placed } from "./history.ts";
import type { ListChange, ListName, Standing } from "./message.ts";

/** One item of a list, and the positions of its first and its last change. */
export interface ListItem {
  id: string;
  text: string;
  status?: string;
  addedAt: number;
  at: number;
}

/** So that a cliff's work is bounded, however long the history. Far fewer fit in a summary. */
const MOST_REMEMBERED = 1024;

/** The latest values by key, oldest first. It forgets the oldest when it is full. */
class Latest<T> extends Map<string, T> {
  forgotten = 0;

  renew(key: string, value: T): void {
    this.delete(key);
    this.set(key, value);
    if (this.size <= MOST_REMEMBERED) return;
    this.delete(this.keys().next().value ?? key);
    this.forgotten++;
  }
}

/** Notes of one sort. Those that a tool could have forged are apart, and can push out no others. */
export class Notes {
  readonly verified = new Latest<Placed>();
  readonly unverified = new Latest<Placed>();

  /** A repeat counts once, at its latest position. */
  add(note: Placed): void {
    const { foundIn, text, sealed } = note.excerpt;
    const key = sealed ? `${note.at}` : text;
    (foundIn ? this.unverified : this.verified).renew(key, note);
  }
}

/**
 * What holds at one point of a history: standing state that nothing has replaced, reports, unknown
 * notes and lists. It only moves forward, so folding a long history visits each note once.
 */
export class InForce {
  /** Modes, rules, the goal and the task. */
  readonly essential = new Latest<Placed>();
  /** Skills and listings. */
  readonly optional = new Latest<Placed>();
  /** State that a tool could have forged. */
  readonly unverified = new Latest<Placed>();
  readonly reports = new Notes();
  readonly unknown = new Notes();
  readonly lists: Record<ListName, Latest<ListItem>> = {
    tasks: new Latest(),
    running: new Latest(),
    files: new Latest(),
  };
  /** The position of the newest message with each kind of state that can only be pinned. */
  readonly lasting = new Map<string, number>();
  /** The position of the oldest message with each such kind. */
  readonly firstSet = new Map<string, number>();
  /** For each late result and each call that has one, the positions of its other halves. */
  readonly partners = new Map<number, number[]>();
  #keysByTopic = new Map<string, string[]>();
  #end = 0;

  constructor(private readonly history: History) {}

  /** How many pieces of standing state are too old to be remembered by name. */
  get forgottenState(): number {
    return this.essential.forgotten + this.optional.forgotten + this.unverified.forgotten;
  }

  /** What holds in a request that ends at `end`. */
  at(end: number): InForce {
    if (end < this.#end) return new InForce(this.history).at(end);
    const { notes, listChanges, stateChanges, lateResults } = this.history;
    const added = <T extends { at: number }>(index: readonly T[]) =>
      index.slice(countBelow(index, this.#end), countBelow(index, end));
    for (const note of added(notes)) {
      const { fate } = note.excerpt;
      if (fate?.is === "state") this.#set(note, fate);
      else (fate?.is === "report" ? this.reports : this.unknown).add(note);
    }
    for (const { at, change } of added(listChanges)) this.#change(at, change);
    for (const { at, kind, lasts } of added(stateChanges)) {
      this.firstSet.getOrInsert(kind, at);
      if (lasts) this.lasting.set(kind, at);
      else this.lasting.delete(kind);
    }
    for (const { at, call } of added(lateResults)) {
      this.partners.getOrInsert(at, []).push(call);
      this.partners.getOrInsert(call, []).push(at);
    }
    this.#end = end;
    return this;
  }

  #set(note: Placed, { topic, essential, adds, ends = [] }: Standing): void {
    const { foundIn, text, sealed } = note.excerpt;
    if (!foundIn) {
      for (const ended of adds ? ends : [topic, ...ends]) this.#endTopic(ended);
    }
    const key = `${topic}\n${sealed ? note.at : text}`;
    const rank = foundIn ? this.unverified : essential ? this.essential : this.optional;
    rank.renew(key, note);
    this.#keysByTopic.getOrInsert(topic, []).push(key);
  }

  #endTopic(topic: string): void {
    for (const key of this.#keysByTopic.get(topic) ?? []) {
      for (const rank of [this.essential, this.optional, this.unverified]) rank.delete(key);
    }
    this.#keysByTopic.delete(topic);
  }

  #change(at: number, { list, id, removed, removesAll, ...fields }: ListChange): void {
    const items = this.lists[list];
    if (removesAll) {
      for (const [key, { text }] of items) if (text.startsWith(id)) items.delete(key);
    }
    const known = items.get(id);
    const text = fields.text ?? known?.text;
    if (removed || text === undefined) return void items.delete(id);
    const status = fields.status ?? known?.status;
    items.renew(id, { id, text, status, addedAt: known?.addedAt ?? at, at });
  }
}
