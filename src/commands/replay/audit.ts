// Checks that requests hold what the agent was told. What that is comes from the recording's own
// marks, and whether it is there from the text: the rule is asked about neither.

import type { Mark } from "../../agents/shared/marks.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import { SentText } from "./sent_text.ts";

/** A message as the client sent it. */
export interface Told {
  message: JsonObject;
  marks: readonly Mark[];
  /** It precedes the first reply, so it takes none of the budget for standing state. */
  inHead: boolean;
}

/** What goes to the provider in place of the history. */
export interface Sent {
  /** The history's own messages that go unchanged. */
  whole: readonly JsonObject[];
  /** All else: a summary, the text beside it, messages that were altered. */
  other: readonly unknown[];
}

/** The stated budgets, in characters. A `humanMaxChars` of 0 is no cap. */
export interface Allowances {
  humanMaxChars: number;
  standingMaxChars: number;
}

/** What one request holds. */
export interface Verdict {
  newestInstruction: boolean;
  allInstructions: boolean;
  allState: boolean;
  stateWithinBudget: boolean;
  /** Undefined until a subagent has reported. */
  newestReport: boolean | undefined;
}

type Owed = Mark & Omit<Told, "marks">;

/** Follows one history as it grows. Text is searched once a cut, since later messages go whole. */
export class Audit {
  #instructions: Owed[] = [];
  #report: Owed | undefined;
  /** The state in force, oldest first, and the same by topic. */
  #state = new Set<Owed>();
  #topics = new Map<string | undefined, Owed[]>();
  #lost = new Set<Owed>();
  #hasAllInstructions = true;
  #verdict: Verdict | undefined;

  constructor(private readonly allowances: Allowances) {}

  /** The history has grown by a message. */
  add({ marks, message, inHead }: Told): void {
    for (const mark of marks) {
      const owed = { ...mark, message, inHead };
      this.#verdict = undefined;
      if (mark.kind === "state") this.#setState(owed);
      else if (sizeOf(mark) === 0) continue;
      else if (mark.kind === "report") this.#report = owed;
      else this.#instructions.push(owed);
    }
  }

  /** From now on, `sent` stands for the history so far. */
  cut({ whole, other }: Sent): void {
    const unchanged = new Set(whole);
    let text: SentText | undefined;
    const isLost = (owed: Owed) => {
      if (unchanged.has(owed.message)) return false;
      const searched = text ??= new SentText([...other, ...whole]);
      return !this.#piecesOf(owed).every((piece) => searched.has(piece));
    };
    const checked = [...this.#state, this.#report, this.#instructions.at(-1)];
    this.#lost = new Set(checked.flatMap((owed) => owed && isLost(owed) ? [owed] : []));
    this.#hasAllInstructions = !this.#instructions.some(isLost);
    this.#verdict = undefined;
  }

  /** What a request made now would hold. */
  get verdict(): Verdict {
    return this.#verdict ??= this.#judge();
  }

  #judge(): Verdict {
    const holds = (owed: Owed | undefined) => !owed || !this.#lost.has(owed);
    const allState = ![...this.#lost].some((owed) => this.#state.has(owed));
    return {
      newestInstruction: holds(this.#instructions.at(-1)),
      allInstructions: this.#hasAllInstructions,
      allState,
      stateWithinBudget: allState || this.#withinBudget().every(holds),
      newestReport: this.#report && holds(this.#report),
    };
  }

  #setState(owed: Owed): void {
    const earlier = this.#topics.get(owed.topic) ?? [];
    if (owed.adds && earlier.some(({ content }) => content === owed.content)) return;
    if (!owed.adds) { for (const replaced of earlier.splice(0)) this.#state.delete(replaced); }
    if (sizeOf(owed) === 0) return;
    earlier.push(owed);
    this.#topics.set(owed.topic, earlier);
    this.#state.add(owed);
  }

  /** As much of the state in force as the budget covers: newest first, skills and listings last. */
  #withinBudget(): Owed[] {
    const ranked = [...this.#state].reverse()
      .sort((a, b) => Number(a.yields ?? false) - Number(b.yields ?? false));
    let charsLeft = this.allowances.standingMaxChars;
    return ranked.filter((owed) => owed.inHead || (charsLeft -= sizeOf(owed)) >= 0);
  }

  /** An instruction over its cap may lose its middle, and under a small cap its end too. */
  #piecesOf({ kind, content }: Owed): Mark["content"][] {
    const cap = this.allowances.humanMaxChars;
    if (kind !== "instruction" || cap === 0 || content.length <= cap) return [content];
    const opening = content.slice(0, cap / 2);
    const pieces = cap < 1000 ? [opening] : [opening, content.slice(-cap / 8)];
    // A slice can end in half of a character.
    return pieces.map((piece) => String(piece).replace(/^\p{Cs}|\p{Cs}$/gu, ""));
  }
}

function sizeOf({ content }: Mark): number {
  return (typeof content === "string" ? content.trim() : content.join("")).length;
}
