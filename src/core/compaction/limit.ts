/** How large a request may be. Sizes are real tokens. */
export interface Budget {
  threshold: number;
  /** What the provider is known to accept. */
  window?: number;
  /** The model's window in the price list, which a gateway may have lengthened. */
  listedWindow?: number;
  /** The most room that a cut may spend, apart from the working set, however high the limit. */
  cutRoom?: number;
  /** The provider has refused the size, so a summary carries no attachments. */
  isAfterRefusal?: boolean;
  /** Never raise the limit above the threshold. */
  strict: boolean;
  /** Real tokens for each estimated one. */
  scale: number;
}

const DEFAULT_THRESHOLD = 200_000;
const MOST_HEADROOM = 16_000;
/** The rest of a window is for the answer, and for the turn that crosses the limit. */
const WINDOW_SHARE = 3 / 4;
/** The estimate is never exact, so the default keeps a little below a size that it must not reach. */
const MARGIN = 0.95;

/** What a model means for its threshold. Sizes are real tokens. */
export interface ModelSizes {
  window?: number;
  /** Where its usual client compacts by itself, or a dearer price starts. */
  stayBelow?: number;
}

/** Real tokens, or a share of the model's window. */
export type Threshold = number | `${number}%`;

/** What a share is taken of when nothing is known of a model. */
const USUAL_WINDOW = 200_000;

/** Below this nearly every request is a cliff, with no room for the user's rules. */
export const LEAST_PROJECT_THRESHOLD = 8000;

/** The settings that decide a threshold. */
export interface ThresholdChoice {
  threshold?: Threshold;
  preset?: "paper";
  strict?: boolean;
  /** What the user's own settings say, if `threshold` is a project's. */
  withoutProject?: { threshold?: Threshold };
}

/** The threshold in tokens for a model. A project's yields to the user's own where it would harm. */
export function thresholdFor(choice: ThresholdChoice, sizes: ModelSizes = {}): number {
  const { preset, strict, withoutProject } = choice;
  const chosen = inTokens(choice, sizes);
  if (!withoutProject) return chosen;
  const own = inTokens({ threshold: withoutProject.threshold, preset }, sizes);
  return chosen < LEAST_PROJECT_THRESHOLD || (strict && chosen > own) ? own : chosen;
}

/** The paper's preset has a default of its own. */
function inTokens(
  { threshold, preset }: ThresholdChoice,
  { window, stayBelow = Infinity }: ModelSizes,
): number {
  if (typeof threshold === "number") return threshold;
  if (threshold) return Math.ceil(parseFloat(threshold) * (window ?? USUAL_WINDOW) / 100);
  const most = preset === "paper"
    ? (window ?? Infinity) / 2
    : Math.min((window ?? Infinity) * WINDOW_SHARE, stayBelow * MARGIN);
  return Math.floor(Math.min(DEFAULT_THRESHOLD, most));
}

/** The threshold, raised where `base` estimated tokens would leave a cliff on nearly every request. */
export function limitFor({ threshold, window, strict, scale }: Budget, base: number): number {
  const roomy = Math.ceil(base * scale + Math.min(threshold / 3, MOST_HEADROOM));
  return Math.min(strict ? threshold : Math.max(threshold, roomy), window ?? Infinity);
}

/** The estimated tokens that standing state must never take a request past. */
export function ceilingOf({ threshold, window, listedWindow, strict, scale }: Budget): number {
  return Math.min(strict ? threshold : Infinity, window ?? listedWindow ?? Infinity) / scale;
}

/** Estimated tokens that standing state may add to `base`, leaving room to work under the ceiling. */
export function standingRoom(budget: Budget, base: number): number {
  const ceiling = ceilingOf(budget);
  const space = ceiling - base;
  return Math.max(0, space / 2, space - Math.min(ceiling / 3, MOST_HEADROOM));
}
