/** The last shrinking step that a cliff needed: none, capped prose, a shorter tail, dropped lines. */
export type Rung = 0 | 1 | 2 | 3;

/** Why a cliff was made. */
export type Reason = "size" | "cold cache" | "paid" | "overflow" | "asked";

/**
 * One cliff: `head + pinned + summary + tail`. It holds no text; with the original messages it is
 * enough to render the same summary again. Positions count from the end of the head.
 */
export interface Cut {
  /** Where the request that it was chosen for ended. */
  end: number;
  /** The summary shows the turns from here up to `tailStart`. */
  spanStart: number;
  tailStart: number;
  pinned: number[];
  rung: Rung;
  /** Characters of human text that the summary may hold. */
  humanChars: number;
  /** Estimated tokens between the base and the limit, of which other carried text gets shares. */
  room: number;
  /** Estimated tokens that the record of the work may take. */
  recordRoom: number;
  /** The images and documents of the user's newest message go with the summary. */
  keepsAttachments: boolean;
  /** Estimated tokens that standing state may take, and that it does. */
  standingRoom: number;
  standingTokens: number;
  /** Estimated tokens that the working set may take, and that it does. */
  workingRoom: number;
  workingTokens: number;
  /** How many pieces of standing state did not fit. */
  omittedState: number;
  /** How many of the summary's oldest other lines are left out. */
  droppedLines: number;
  /** Without the working set, and the standing state, which counts towards the base. */
  summaryTokens: number;
}

/** A message whose results are sent with their middle cut out. */
export interface Trim {
  at: number;
  keepChars: number;
  /** Its images and documents are replaced by markers too. */
  dropsAttachments?: boolean;
  savedTokens: number;
}

/** A place among the attachments: a message, and how many of its own come before. */
export interface MediaMark {
  at: number;
  index: number;
}

/** Changes to kept messages that a provider's refusal has forced. */
export interface Remedies {
  /** Messages before this position go out without their thinking; 0 leaves all of it in. */
  thinkingBefore: number;
  /** The summary is part of the head's last user message. */
  joined: boolean;
  trims: Trim[];
  /** Images and documents before this one are replaced by markers. */
  mediaFrom?: MediaMark;
  /** The provider refused the rewrite, so requests go as they came until the next cliff. */
  original?: boolean;
}

/** How a conversation goes out until its next cliff. This is what the store holds. */
export interface Decision {
  /** Where the request that made it ended. */
  madeAt: number;
  cut?: Cut;
  /** Why and when the last cliff was made, in epoch milliseconds. */
  cliff?: { reason: Reason; time: number };
  /** The cuts that it followed, oldest first, for the user to go back to. */
  earlier?: EarlierCut[];
  /** How many cliffs it took back, if the user's undo made it. */
  undone?: number;
  /** Of the summary's text, to notice when a new version would render it differently. */
  digest?: string;
  remedies: Remedies;
  /** As it was at the cliff, for a process that has yet to see a report of this conversation's. */
  calibration?: Calibration;
}

export interface EarlierCut extends Pick<Decision, "cliff"> {
  cut: Cut;
  /** Estimated tokens that it takes off the whole history. */
  removedTokens: number;
}

/** Real tokens for each estimated one, with one model. */
export interface Calibration {
  model: string;
  scale: number;
  /** What the provider counted, and where that request ended. Earlier releases did not keep it. */
  report?: { tokens: number; depth: number };
  /** Much of that request was dense text or documents. */
  isDense?: boolean;
}

/** The decision of a conversation that goes out as it came. */
export const UNCUT: Decision = {
  madeAt: 0,
  remedies: { thinkingBefore: 0, joined: false, trims: [] },
};
