import { CLIENTS } from "./mod.ts";

const OPENINGS = CLIENTS.flatMap(({ rebuilt }) => rebuilt ?? []);

/** Whether a client may write this block of a user message anew, or leave it out, on resume. */
export function isRebuilt(text: string): boolean {
  return OPENINGS.some((opening) => opening.test(text));
}
