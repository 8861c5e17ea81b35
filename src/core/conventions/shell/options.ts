// Tells a program's options from its operands, as getopt does.

import { literal, unknown, type Word } from "./words.ts";

/** Names with spaces between them, which is how the tables list them. */
export function names(list: string): ReadonlySet<string> {
  return new Set(list.split(/\s+/).filter((name) => name !== ""));
}

export interface Syntax {
  /** Options that take a value. */
  valued?: ReadonlySet<string>;
  /** Short options whose value, if any, is the rest of their word: `sed -i.bak`. */
  attached?: ReadonlySet<string>;
  /** Every option is a word of its own, even with one dash: `gofmt -local`. */
  hasWholeWords?: boolean;
  /** The first operand ends the options, since what follows is another command's. */
  stopsAtOperand?: boolean;
}

export class Options {
  readonly operands: Word[] = [];
  /** How many operands stand before `--`; undefined if there is none. */
  dashesAt: number | undefined;
  readonly #values = new Map<string, Word[]>();

  constructor(args: readonly Word[], syntax: Syntax = {}) {
    let hasEnded = false;
    let waiting: string | undefined;
    for (const word of args) {
      if (waiting) {
        this.#add(waiting, word);
        waiting = undefined;
      } else if (hasEnded || !/^-./.test(word.text)) {
        this.operands.push(word);
        hasEnded ||= syntax.stopsAtOperand === true;
      } else if (word.text === "--") {
        this.dashesAt = this.operands.length;
        hasEnded = true;
      } else if (word.text.startsWith("--") || syntax.hasWholeWords) {
        waiting = this.#readLong(word, syntax);
      } else {
        waiting = this.#readShort(word, syntax);
      }
    }
  }

  /** Whether any of these, with spaces between them, was given. */
  has(options: string): boolean {
    return options.split(" ").some((option) => this.#values.has(option));
  }

  /** Whether no other option than these was given. */
  hasOnly(options: ReadonlySet<string>): boolean {
    return [...this.#values.keys()].every((option) => options.has(option));
  }

  values(options: string): Word[] {
    return options.split(" ").flatMap((option) => this.#values.get(option) ?? []);
  }

  #add(option: string, value?: Word): void {
    const values = this.#values.get(option) ?? [];
    if (value) values.push(value);
    this.#values.set(option, values);
  }

  /** Returns the option if its value is the next word. */
  #readLong(word: Word, { valued }: Syntax): string | undefined {
    const equals = word.text.indexOf("=");
    if (equals < 0 && valued?.has(word.text)) return word.text;
    if (equals < 0) this.#add(word.text);
    else this.#add(word.text.slice(0, equals), restOf(word, equals + 1));
  }

  /** Returns the last option if its value is the next word. */
  #readShort(word: Word, { valued, attached }: Syntax): string | undefined {
    for (let at = 1; at < word.text.length; at++) {
      const option = `-${word.text[at]}`;
      const isLast = at === word.text.length - 1;
      if (isLast && valued?.has(option)) return option;
      if (!isLast && (valued?.has(option) || attached?.has(option))) {
        this.#add(option, restOf(word, at + 1));
        return undefined;
      }
      this.#add(option);
    }
  }
}

/** A word without its first characters, such as the value in `--output=FILE`. */
export function restOf(word: Word, start: number): Word {
  const text = word.text.slice(start);
  return word.is === "literal" ? literal(text) : unknown(text);
}
