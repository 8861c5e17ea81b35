// How long an upstream's prompt cache really lasts, from the reads that it has reported.

/** Requests whose cache should last equally long. What one tier shows says nothing of another. */
export interface Tier {
  /** Writes are in the tier that lasts an hour or more, at a higher price. */
  isLongLived: boolean;
  /** What the request asked for, or else what the model's maker documents. */
  usualMs: number;
}

/** A request that followed an earlier one after a pause. */
export interface Sighting extends Pick<Tier, "isLongLived"> {
  /** Earlier releases did not store it. */
  usualMs?: number;
  pauseMs: number;
  wasRead: boolean;
  /** It was a cliff, so it could read only its start, which another session may have kept warm. */
  isOnlyASign?: boolean;
}

/** What one upstream has shown of its cache. */
export interface CacheHabits {
  /** It has reported a read at some time. */
  reportsReads: boolean;
  /** The latest, oldest first. */
  sightings: readonly Sighting[];
  /** Signs that a cache outlasts its lifetime, one for each tier, until an uncut pause tells. */
  doubts?: readonly Sighting[];
}

export const NO_HABITS: CacheHabits = { reportsReads: false, sightings: [] };

/** A shorter pause says nothing about the lifetime. */
const LEAST_PAUSE_MS = 60_000;
const MOST_SIGHTINGS = 32;
const MOST_DOUBTS = 8;
/** Any cache misses now and then, so another lifetime must explain this many sightings more. */
const LEAST_EVIDENCE = 2;
/** The next pause of about the same length should not fall just on the other side. */
const MARGIN = 1.25;

/** The habits with one more request in them; the same object if it shows nothing new. */
export function habitsAfter(
  habits: CacheHabits,
  hasRead: boolean,
  sighting?: Sighting & Tier,
): CacheHabits {
  const known = hasRead && !habits.reportsReads ? { ...habits, reportsReads: true } : habits;
  if (!sighting || sighting.pauseMs < LEAST_PAUSE_MS) return known;
  return sighting.isOnlyASign ? withSign(known, sighting) : withSighting(known, sighting);
}

/** A sign raises a doubt, unless a pause about as short is known to have emptied the cache. */
function withSign(habits: CacheHabits, sign: Sighting & Tier): CacheHabits {
  const isRefuted = habits.sightings.some((it) =>
    isIn(sign, it) && !it.wasRead && it.pauseMs > sign.usualMs &&
    it.pauseMs <= sign.pauseMs * MARGIN
  );
  if (isRefuted || isInDoubt(habits, sign) || sign.pauseMs <= lifetimeOf(habits, sign)) {
    return habits;
  }
  return { ...habits, doubts: [...habits.doubts ?? [], sign].slice(-MOST_DOUBTS) };
}

/** A pause past the lifetime settles a doubt if it missed, or once the lifetime has grown to cover it. */
function withSighting(habits: CacheHabits, sighting: Sighting & Tier): CacheHabits {
  const after = { ...habits, sightings: [...habits.sightings, sighting].slice(-MOST_SIGHTINGS) };
  const { pauseMs, wasRead } = sighting;
  const settles = pauseMs > lifetimeOf(habits, sighting) &&
    (!wasRead || pauseMs <= lifetimeOf(after, sighting));
  return settles ? { ...after, doubts: habits.doubts?.filter((it) => !isIn(sighting, it)) } : after;
}

/** Whether the next pause should go uncut, to show whether the cache outlasts it. */
export function isInDoubt({ doubts = [] }: CacheHabits, tier: Tier): boolean {
  return doubts.some((it) => isIn(tier, it));
}

/** The lifetime that best explains the sightings in one tier. With little to go by, the usual one. */
export function lifetimeOf({ sightings }: CacheHabits, tier: Tier): number {
  const inTier = sightings.filter((it) => isIn(tier, it));
  const mistakes = (lifetime: number) =>
    inTier.filter(({ pauseMs, wasRead }) => wasRead !== pauseMs <= lifetime).length;
  let best = tier.usualMs;
  let fewest = mistakes(best) - LEAST_EVIDENCE;
  if (fewest < 0) return best;
  for (const { pauseMs, wasRead } of inTier) {
    const lifetime = wasRead ? pauseMs * MARGIN : pauseMs / MARGIN;
    if (mistakes(lifetime) > fewest) continue;
    [best, fewest] = [lifetime, mistakes(lifetime) - 1];
  }
  return best;
}

function isIn(tier: Tier, { isLongLived, usualMs = tier.usualMs }: Sighting): boolean {
  return isLongLived === tier.isLongLived && usualMs === tier.usualMs;
}

const LOCAL_NAME = /(?:^|\.)(?:localhost|local|docker\.internal)\.?$/;
const LOCAL_IPV4 = /^(?:(?:127|10|0)\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+$/;
const LOCAL_IPV6 = /^\[(?:::1\]|f[cd][\da-f]{2}:)/;

/** Whether an upstream is on this machine or on a private network. */
export function isLocal(upstream: string): boolean {
  const hostname = URL.parse(upstream)?.hostname ?? "";
  return [LOCAL_NAME, LOCAL_IPV4, LOCAL_IPV6].some((form) => form.test(hostname));
}
