/** How large a request may be. Sizes are real tokens. */
export interface Budget {
  threshold: number;
  /** What the provider is known to accept. */
  window?: number;
  /** Never raise the limit above the threshold. */
  strict: boolean;
  /** Real tokens for each estimated one. */
  scale: number;
}

const DEFAULT_THRESHOLD = 200_000;
const MOST_HEADROOM = 16_000;

/** Half the window at most: above that an agent's own compaction comes first. */
export function defaultThreshold(modelWindow = Infinity): number {
  return Math.min(DEFAULT_THRESHOLD, Math.floor(modelWindow / 2));
}

/** The threshold, raised where `base` estimated tokens would leave a cliff on nearly every request. */
export function limitFor({ threshold, window, strict, scale }: Budget, base: number): number {
  const roomy = Math.ceil(base * scale + Math.min(threshold / 3, MOST_HEADROOM));
  return Math.min(strict ? threshold : Math.max(threshold, roomy), window ?? Infinity);
}

/** Reported over estimated tokens, unless the report is too far off to be about this request. */
export function scaleFrom(reported: number, estimated: number): number | undefined {
  const scale = reported / estimated;
  return scale >= 0.5 && scale <= 3 ? scale : undefined;
}
