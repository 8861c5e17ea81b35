// Choices that depend only on a seed, and values that no reader expects.

import { createHash } from "node:crypto";

export class Random {
  #drawn = 0;
  #block = new Uint32Array();

  constructor(readonly seed) {}

  /** A whole number from 0 up to, but not including, `limit`. */
  below(limit) {
    if (this.#drawn % 16 === 0) {
      const digest = createHash("sha512").update(`${this.seed} ${this.#drawn}`).digest();
      this.#block = new Uint32Array(Uint8Array.from(digest).buffer);
    }
    return this.#block[this.#drawn++ % 16] % limit;
  }

  oneIn(odds) {
    return this.below(odds) === 0;
  }

  pick(list) {
    return list[this.below(list.length)];
  }

  /** From none to `most` things. */
  some(most, make) {
    return Array.from({ length: this.below(most + 1) }, (_, n) => make(n));
  }
}

const CHARACTERS = [...'"\\/{}[],: \n\r\t\0\x1fau0é日😀\u2028\ufeff'];
const KEYS = ["toString", "valueOf", "__proto__", "length", "type", "text", "cache_control"];
const SCALARS = [null, true, false, 0, -1, 1.5, 1e21, 2 ** 32, ""];
/** Turning one of these into a string or a number throws. */
const UNPRINTABLE = [{ toString: true }, [{ toString: true }]];

export const oddText = (random) => random.some(12, () => random.pick(CHARACTERS)).join("");

/** Any JSON value. */
export function oddValue(random, depth = 3) {
  const inner = () => oddValue(random, depth - 1);
  const key = () => random.oneIn(2) ? random.pick(KEYS) : oddText(random);
  return [
    () => random.pick(SCALARS),
    () => oddText(random),
    () => structuredClone(random.pick(UNPRINTABLE)),
    () => random.some(4, inner),
    () => Object.fromEntries(random.some(4, () => [key(), inner()])),
  ][random.below(depth > 0 ? 5 : 3)]();
}

/** Mostly a value that cannot be printed, since arguments end up in templates. */
export const oddArgument = (random) =>
  random.oneIn(3) ? oddValue(random) : random.pick(UNPRINTABLE);

/** Every `[holder, key]` in a value. */
export function placesIn(value) {
  if (!value || typeof value !== "object") return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

/** A copy in which a few fields hold something else, or are gone. */
export function damaged(random, original) {
  const value = JSON.parse(JSON.stringify(original));
  const places = placesIn(value);
  for (let left = 1 + random.below(6); left > 0; left--) {
    const [holder, key] = random.pick(places);
    const sibling = () => structuredClone(holder[random.pick(Object.keys(holder))]);
    holder[key] = random.oneIn(6) ? undefined : random.oneIn(6) ? sibling() : oddValue(random);
  }
  return value;
}
