// Which standing state a cut carries, and which it has no room for.

import type { Cut } from "./cut.ts";
import type { History, Placed } from "./history.ts";
import type { InForce, ListItem } from "./in_force.ts";
import { writtenOut } from "./lines.ts";
import type { RuleSettings } from "./settings.ts";
import { CHARS_PER_TOKEN, clip } from "./text.ts";

/** The standing state of one cut, most important first. */
export interface CarriedState {
  kept: Placed[];
  /** Each of these gets a marker, as far as there is room for markers. */
  leftOut: Placed[];
  /** All that is left out, including what is too old to be remembered by name. */
  omitted: number;
  tokens: number;
  /** The task list, which is among the others but is no excerpt of any one message. */
  taskList?: Placed;
}

type Extent = Pick<Cut, "tailStart" | "pinned" | "standingRoom">;

const COMPLETED_TASK_CHARS = 120;

/** Whole or not at all: modes and rules, then skills and listings, each newest first. */
export function carriedState(
  history: History,
  inForce: InForce,
  cut: Extent,
  settings: RuleSettings,
): CarriedState {
  const state: CarriedState = { kept: [], leftOut: [], omitted: 0, tokens: 0 };
  if (settings.plain) return state;
  const { essential, optional, unverified, lists } = inForce;
  state.taskList = taskList([...lists.tasks.values()], cut.tailStart);
  const candidates = [
    ...newestFolded(essential.values(), cut),
    ...state.taskList ? [state.taskList] : [],
    ...newestFolded(optional.values(), cut),
    ...newestFolded(unverified.values(), cut),
  ];
  let charsLeft = settings.standingMaxChars;
  for (const note of candidates) {
    const { chars, tokens } = sizeOf(history, note);
    if (chars > charsLeft || state.tokens + tokens > cut.standingRoom) {
      state.leftOut.push(note);
      continue;
    }
    state.kept.push(note);
    state.tokens += tokens;
    charsLeft -= chars;
  }
  const forgotten = essential.forgotten + optional.forgotten + unverified.forgotten;
  state.omitted = state.leftOut.length + forgotten;
  return state;
}

/** The notes that a cut folds away, newest first. */
export function newestFolded(
  notes: Iterable<Placed>,
  { tailStart, pinned }: Pick<Cut, "tailStart" | "pinned">,
): Placed[] {
  const stays = new Set(pinned);
  // Pinned turns precede the summary, so a difference in one is repeated to keep its order.
  const isDifference = ({ excerpt: { fate } }: Placed) => fate?.is === "state" && fate.adds;
  return [...notes].filter((note) =>
    note.at < tailStart && (!stays.has(note.at) || isDifference(note))
  ).reverse();
}

/** What carrying a note costs. A sealed one comes with its whole message. */
export function sizeOf(history: History, { at, excerpt }: Placed) {
  if (!excerpt.sealed) return writtenOut(excerpt);
  const tokens = history.tokens(at, at + 1);
  return { tokens, chars: tokens * CHARS_PER_TOKEN };
}

function taskList(tasks: ListItem[], tailStart: number): Placed | undefined {
  if (tasks.every(({ addedAt }) => addedAt >= tailStart)) return undefined;
  const lines = tasks
    .sort((a, b) => a.addedAt - b.addedAt || a.id.localeCompare(b.id, "en", { numeric: true }))
    .map(({ id, status = "pending", text }) => {
      const shown = status === "completed" ? clip(text, COMPLETED_TASK_CHARS) : text;
      return `\n#${id} (${status}) ${shown}`;
    });
  const fate = { is: "state", topic: "tasks", name: "task list", essential: true } as const;
  return {
    at: tailStart,
    excerpt: { kind: "prose", label: fate.name, text: lines.join(""), fate },
  };
}
