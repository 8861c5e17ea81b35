// One agent at work in a real folder: each action is really done, and then told in its words.

import { relative } from "node:path";
import { Random } from "../../fuzz/random.ts";
import { Folder, linesOf, PATHS, textOf } from "./folder.ts";

export class Game {
  /** Where relative paths start, from the folder's root. */
  cwd = "";
  /** Every command that was run, with where. */
  commands = [];
  /** What happened, for the message of a failure. */
  log = [];
  /** Whether the user now and then rejects a call. */
  rejects = true;
  #calls = [];
  #notices = [];
  /** The text of each file that has not changed since it was read whole. */
  #readWhole = new Map();

  constructor(player) {
    this.player = player;
    this.folder = new Folder(new Random("files"));
    this.talk = player.start(this.folder.root);
  }

  /** Does a move. Its calls join the step that is being put together. */
  play(move, seed) {
    this.random = new Random(seed);
    move(this);
    for (const [path, text] of this.#readWhole) {
      if (this.folder.read(path) !== text) this.#readWhole.delete(path);
    }
  }

  /** A notice follows its step's results, so a later call in that step would seem to precede it. */
  get mustEndStep() {
    return this.#notices.length > 0;
  }

  /** Adds the calls so far to the conversation, as one parallel step. */
  endStep() {
    if (this.#calls.length === 0) this.lookAround(1);
    const { callId } = this.player;
    const calls = this.#calls.splice(0).map((call) => callId ? { ...call, id: callId } : call);
    this.talk.step({ calls });
    for (const notice of this.#notices.splice(0)) this.player.tell(this.talk, notice);
    this.log.push("(end of step)");
  }

  /** One of the ways to name a file. */
  spell(path) {
    const near = relative(`/${this.cwd}`, `/${path}`);
    return this.random.pick([near, near, `./${near}`, this.absolute(path)]);
  }

  absolute(path) {
    return `${this.folder.root}/${path}`.replace(/\/$/, "");
  }

  /** Nearly always a file that is there. */
  somePath() {
    const present = PATHS.filter((path) => this.folder.read(path) !== undefined);
    return this.random.pick(present.length === 0 || this.random.oneIn(12) ? PATHS : present);
  }

  linesIn(path) {
    return linesOf(this.folder.read(path) ?? "");
  }

  newLines(most) {
    return this.folder.newLines(this.random, 1 + this.random.below(most));
  }

  add(call) {
    this.#calls.push(call);
    this.log.push(JSON.stringify(call));
  }

  notify(text) {
    this.#notices.push(text);
    this.log.push(text);
  }

  /** Output that concerns no file, and brings the next cliff nearer. */
  lookAround(count) {
    const output = textOf(Array.from({ length: count }, (_, at) => at + 1));
    this.#calls.push(
      this.player.shell({ command: `seq ${count}`, output, code: 0 }, new Random(0)),
    );
  }

  read(path, range) {
    const text = this.folder.read(path);
    const call = this.player.read({ ...this.#named(path), text, range });
    const isRepeat = !range && this.#readWhole.has(path) && this.player.unchanged;
    this.add(isRepeat ? { ...call, result: this.player.unchanged(path) } : call);
    if (!range && text !== undefined) this.#readWhole.set(path, text);
  }

  edit(path, old, text, everywhere = false) {
    const pieces = (this.folder.read(path) ?? "").split(old);
    const matches = pieces.length - 1;
    const after = matches === 1 || (matches > 1 && everywhere) ? pieces.join(text) : undefined;
    const call = this.player.edit({ ...this.#named(path), old, text, everywhere, matches, after });
    if (this.#isAllowed(call) && after !== undefined) this.folder.write(path, after);
  }

  write(path, text) {
    const existed = this.folder.read(path) !== undefined;
    const call = this.player.write({ ...this.#named(path), text, existed });
    if (this.#isAllowed(call) && !(existed && this.player.onlyCreates)) {
      this.folder.write(path, text);
    }
  }

  /** Each section is { text, listed, problem, apply }. If one has a problem, none is applied. */
  patch(sections) {
    const call = this.player.patch({
      text: `*** Begin Patch\n${sections.map(({ text }) => text).join("")}*** End Patch`,
      listed: sections.map(({ listed }) => listed).join("\n"),
      problem: sections.find(({ problem }) => problem)?.problem,
    });
    if (this.#isAllowed(call) && sections.every(({ problem }) => !problem)) {
      for (const { apply } of sections) apply();
    }
  }

  /** Gives the exit code, or nothing if the user rejected the command. */
  shell(command, within) {
    const workdir = within && this.absolute(within);
    const told = (ran) => this.player.shell({ command, workdir, ...ran }, this.random);
    if (this.rejects && this.random.oneIn(12)) {
      return this.add(this.player.rejected(told({ output: "", code: 0 })));
    }
    const ran = this.folder.run(command, within ?? this.cwd);
    this.commands.push({ command, within: within ?? this.cwd });
    this.add(told(ran));
    return ran.code;
  }

  #named(path) {
    return { path: this.spell(path), file: this.absolute(path) };
  }

  /** Adds the call, or its rejection. */
  #isAllowed(call) {
    const isAllowed = !(this.rejects && this.random.oneIn(8));
    this.add(isAllowed ? call : this.player.rejected(call));
    return isAllowed;
  }

  [Symbol.dispose]() {
    this.folder[Symbol.dispose]();
  }
}
