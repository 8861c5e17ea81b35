// How long an upstream's prompt cache really lasts, from the reads that it has reported.

/** A request that repeated an earlier one after a pause. */
export interface Sighting {
  pauseMs: number;
  wasRead: boolean;
  isLongLived: boolean;
}

/** What one upstream has shown of its cache. */
export interface CacheHabits {
  /** It has reported a read at some time. */
  reportsReads: boolean;
  /** The latest, oldest first. */
  sightings: readonly Sighting[];
}

export const NO_HABITS: CacheHabits = { reportsReads: false, sightings: [] };

/** A shorter pause says nothing about the lifetime. */
const LEAST_PAUSE_MS = 60_000;
const MOST_SIGHTINGS = 32;
/** Any cache misses now and then, so another lifetime must explain this many sightings more. */
const LEAST_EVIDENCE = 2;
/** The next pause of about the same length should not fall just on the other side. */
const MARGIN = 1.25;

/** The habits with one more request in them; the same object if it shows nothing new. */
export function habitsAfter(
  habits: CacheHabits,
  hasRead: boolean,
  sighting?: Sighting,
): CacheHabits {
  const isTelling = sighting !== undefined && sighting.pauseMs >= LEAST_PAUSE_MS;
  if (!isTelling && (habits.reportsReads || !hasRead)) return habits;
  return {
    reportsReads: habits.reportsReads || hasRead,
    sightings: isTelling
      ? [...habits.sightings, sighting].slice(-MOST_SIGHTINGS)
      : habits.sightings,
  };
}

/** The lifetime that best explains the sightings in one tier. With little to go by, `usualMs`. */
export function lifetimeOf(
  { sightings }: CacheHabits,
  isLongLived: boolean,
  usualMs: number,
): number {
  const inTier = sightings.filter((it) => it.isLongLived === isLongLived);
  const mistakes = (lifetime: number) =>
    inTier.filter(({ pauseMs, wasRead }) => wasRead !== pauseMs <= lifetime).length;
  let best = usualMs;
  let fewest = mistakes(usualMs) - LEAST_EVIDENCE;
  if (fewest < 0) return usualMs;
  for (const { pauseMs, wasRead } of inTier) {
    const lifetime = wasRead ? pauseMs * MARGIN : pauseMs / MARGIN;
    if (mistakes(lifetime) > fewest) continue;
    [best, fewest] = [lifetime, mistakes(lifetime) - 1];
  }
  return best;
}
