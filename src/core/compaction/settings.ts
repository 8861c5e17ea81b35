/** What the rule is told. Sizes are in code points; 0 means no cap unless it says otherwise. */
export interface RuleSettings {
  /** Turns kept whole at a cliff. */
  keepRecent: number;
  thoughtMaxChars: number;
  thinkingMaxChars: number;
  keepThinking: boolean;
  /** The longest result that is kept; 0 keeps none. */
  resultMaxChars: number;
  cmdMaxChars: number;
  humanMaxChars: number;
  /** Human text carried from before the summarised span; 0 carries none. */
  carryMaxChars: number;
  /** Standing state carried from before the tail; 0 carries none. */
  standingMaxChars: number;
  /** Real tokens of the files being worked on that a cliff keeps; 0 keeps none. */
  workingSet: number;
  /** The paper's summary: the span's excerpts and nothing else. */
  plain: boolean;
  /** Tools whose results cannot be fetched again. */
  keepResults: readonly string[];
  /** User messages after the head are tool results. */
  userResults: boolean;
  /** A summary covers at least this many turns, reaching back past the last cut for them. */
  reachBackTurns: number;
  /** Scripts and a document's pages are weighed. Otherwise four characters are a token. */
  weighsDenseText: boolean;
  /** The marker of a dropped result names it, so that the agent can ask for it. */
  markersHaveIds?: true;
}

export const DEFAULT_STANDING_CHARS = 100_000;
export const DEFAULT_WORKING_SET = 18_000;
