// Plays a history's uses of files in order, to learn which text of each still holds.

import { posix } from "node:path";
import { countBelow, type History, type PlacedUse } from "../history.ts";
import type { Changed, Moved, Noticed } from "./action.ts";
import { holdsPrivateKey, isCredentialFile } from "./credentials.ts";
import { KnownFile, type OutputOf } from "./file.ts";
import { coveredBy, endingsOf, isAbsolute, nameOf, resolved } from "./paths.ts";

/** So that a cliff's work is bounded, however long the history. */
const MOST_FILES = 1024;
const MOST_PRINTOUTS = 32;

/** What is known of files at one point of a history. It only moves forward, like `InForce`. */
export class Files {
  /** By path, least recently used first. */
  #files = new Map<string, KnownFile>();
  /** Each file under every ending of its path. */
  #byEnding = new Map<string, Set<KnownFile>>();
  /** Outputs about files that are not their lines, by their command. Each stands as a file of its own. */
  #printouts = new Map<string, { printout: KnownFile; placed: PlacedUse }>();
  /** The files that each read or printout showed. */
  #shownBy = new Map<PlacedUse, KnownFile[]>();
  #folder = "";
  #end = 0;

  constructor(private readonly history: History) {
    for (const { action } of history.head.flatMap(({ fileUses }) => fileUses)) {
      if (action.is === "entered") this.#folder = resolved(action.path, this.#folder);
    }
  }

  /** What is known in a request that ends at `end`. */
  at(end: number): Files {
    if (end < this.#end) return new Files(this.history).at(end);
    const { fileUses } = this.history;
    const added = fileUses.slice(countBelow(fileUses, this.#end), countBelow(fileUses, end));
    for (const placed of added) this.#play(placed);
    this.#end = end;
    return this;
  }

  get newestFirst(): KnownFile[] {
    return [...this.#files.values()].reverse();
  }

  /** The printouts whose files are as they were. */
  get printouts(): KnownFile[] {
    const current = [...this.#printouts.values()].filter(({ placed }) => !this.isOutdated(placed));
    return current.map(({ printout }) => printout);
  }

  /** The latest diffs, each with the lines that it shows to have been removed. */
  removals(outputOf: OutputOf): { placed: PlacedUse; lines: Set<string> }[] {
    return [...this.#printouts.values()].map(({ printout, placed }) => {
      const texts = printout.view(outputOf).runs.flatMap((run) => run.lines.map((it) => it.text));
      const marked = (sign: string) =>
        new Set(texts.filter((text) => text.startsWith(sign)).map((text) => text.slice(1)));
      const isDiff = texts.some((text) => text.startsWith("@@ -"));
      return { placed, lines: isDiff ? marked("-").difference(marked("+")) : new Set<string>() };
    }).filter(({ lines }) => lines.size > 0);
  }

  /** The files whose text a use showed. */
  shownBy(placed: PlacedUse): readonly KnownFile[] {
    return this.#shownBy.get(placed) ?? [];
  }

  /** Whether a file that a use showed may have changed since. */
  isOutdated(placed: PlacedUse): boolean {
    return this.shownBy(placed).some(({ changedAt }) => changedAt > placed.order);
  }

  /** The same, by anything but the agent's edit tools. */
  isDisturbed(placed: PlacedUse): boolean {
    return this.shownBy(placed).some(({ disturbedAt }) => disturbedAt > placed.order);
  }

  #play(placed: PlacedUse): void {
    const { action } = placed.use;
    switch (action.is) {
      case "entered":
        this.#folder = resolved(action.path, this.#folder);
        return;
      case "read":
        return this.#read(placed, action.path, action.range === undefined);
      case "printed":
        return this.#print(placed, action.paths);
      case "wrote":
        return this.#edit(placed, action.path, [action.text], !action.appends);
      case "edited":
        return this.#edit(placed, action.path, action.edits.map((it) => it.new), false);
      case "moved":
        return this.#move(placed, action);
      case "changed":
        return this.#change(placed, action);
      case "named":
        for (const file of action.paths.flatMap((path) => this.#meantBy(path))) file.doubt(placed);
        return;
      case "noticed":
        return this.#notice(placed, action);
    }
  }

  #read(placed: PlacedUse, path: string, isAll: boolean): void {
    const file = this.#use(placed, path, "read");
    // Under another spelling it is either an overlap or a namesake, and neither is a loss.
    for (const same of isAll ? this.#spellingsOf(path, file) : []) same.forget();
    file.lostTo = file.notice = undefined;
    if (!isCredentialFile(file.path)) file.add(placed);
    this.#shownBy.set(placed, [file]);
  }

  #print(placed: PlacedUse, paths: readonly string[]): void {
    this.#shownBy.set(placed, paths.map((path) => this.#use(placed, path)));
    if (paths.some(isCredentialFile)) return;
    const printout = new KnownFile(placed.use.by);
    printout.count(this.#stepOf(placed), "read");
    printout.add(placed);
    this.#printouts.delete(printout.path);
    this.#printouts.set(printout.path, { printout, placed });
    const [oldest = ""] = this.#printouts.keys();
    if (this.#printouts.size > MOST_PRINTOUTS) this.#printouts.delete(oldest);
  }

  #edit(placed: PlacedUse, path: string, texts: readonly string[], isAll: boolean): void {
    const isNew = !this.#files.has(resolved(path, this.#folder));
    const file = this.#use(placed, path, "edit");
    const isSecret = isCredentialFile(file.path) || texts.some(holdsPrivateKey);
    for (const same of this.#spellingsOf(path, file)) {
      same.changedAt = placed.order;
      if (same !== file || isAll || isSecret) same.forget();
    }
    if (isAll) file.lostTo = file.notice = undefined;
    file.wasCreated ||= isAll && isNew;
    if (!isSecret) file.add(placed);
  }

  #move(placed: PlacedUse, { path, to }: Moved): void {
    const moved = this.#files.get(resolved(path, this.#folder));
    const name = posix.basename(resolved(path));
    const destination = to.endsWith("/") ? to + name : to;
    const inFolder = `${resolved(to)}/${name}`;
    // Without an ending like the old name's, the new name may be a folder's.
    const isFile = posix.extname(name) !== "" && posix.extname(destination) === posix.extname(name);
    const text = new KnownFile(path);
    if (moved) text.inherit(moved);
    this.#change(placed, { paths: [path, inFolder], isCertain: true });
    for (const replaced of this.#meantBy(destination)) replaced.lose(placed);
    if (!text.hasText || !isFile || isCredentialFile(destination)) return;
    this.#use(placed, destination).inherit(text);
  }

  #change(placed: PlacedUse, { paths, isCertain }: Omit<Changed, "is">): void {
    for (const path of paths) {
      const named = this.#meantBy(path);
      const covered = named.length > 0
        ? named
        : [...this.#files.values().filter(byPath(coveredBy(path, this.#folder)))];
      for (const file of covered) isCertain ? file.lose(placed) : file.doubt(placed);
    }
  }

  #notice(placed: PlacedUse, { path, seen, foundIn }: Noticed): void {
    const file = this.#use(placed, path);
    for (const same of this.#meantBy(path)) same.lose(placed);
    file.lostTo = undefined;
    file.notice = placed;
    const isSecret = isCredentialFile(path) ||
      seen?.stretches.some(({ lines }) => lines.some(holdsPrivateKey));
    if (!seen || isSecret) return;
    file.add(placed);
    if (foundIn) file.doubts = [placed];
  }

  /** The file at a path, which is now the most recently used. */
  #use(placed: PlacedUse, spelled: string, as?: "read" | "edit"): KnownFile {
    const path = resolved(spelled, this.#folder);
    const file = this.#files.get(path) ?? this.#register(new KnownFile(path));
    this.#files.delete(path);
    this.#files.set(path, file);
    file.count(this.#stepOf(placed), as);
    return file;
  }

  #register(file: KnownFile): KnownFile {
    for (const end of endingsOf(file.path)) this.#byEnding.getOrInsert(end, new Set()).add(file);
    const [oldest] = this.#files.values();
    if (!oldest || this.#files.size < MOST_FILES) return file;
    this.#files.delete(oldest.path);
    for (const ending of endingsOf(oldest.path)) this.#byEnding.get(ending)?.delete(oldest);
    // Nothing will tell it of a change any more.
    oldest.changedAt = oldest.disturbedAt = Infinity;
    return file;
  }

  /** The file at a path, and those that it may be another spelling of. */
  #meantBy(spelled: string): KnownFile[] {
    const path = resolved(spelled, this.#folder);
    const exact = this.#files.get(path);
    // Most words that look like a path are no known file's.
    if (!exact && this.#countNamedLike(path) === 0) return [];
    const shorter = endingsOf(path).flatMap((it) => [it, `../${it}`, `~/${it}`])
      .map((it) => this.#files.get(it));
    // A relative path that is no known file may start from another folder than cliff thinks.
    const isPlaced = isAbsolute(path) && (exact || isAbsolute(resolved(spelled)));
    const ending = endingsOf(resolved(spelled)).at(-1) ?? "";
    const longer = isPlaced ? [] : this.#byEnding.get(ending) ?? [];
    return [...new Set([exact, ...shorter, ...longer])].filter((file) => file !== undefined);
  }

  /** The same for a file that the agent has used with success. Two relative paths are then two files. */
  #spellingsOf(spelled: string, file: KnownFile): KnownFile[] {
    // Most files share their name with no other.
    if (this.#countNamedLike(file.path) === 1) return [file];
    const isPlain = (it: string) => !isAbsolute(it) && !/^(?:~|\.\.)/.test(it);
    return this.#meantBy(spelled).filter((it) =>
      it === file || !isPlain(file.path) || !isPlain(it.path)
    );
  }

  #countNamedLike(path: string): number {
    return this.#byEnding.get(nameOf(path))?.size ?? 0;
  }

  #stepOf({ at }: PlacedUse): number {
    return countBelow(this.history.replyStarts, at);
  }
}

const byPath = (test: (path: string) => boolean) => (file: KnownFile) => test(file.path);
