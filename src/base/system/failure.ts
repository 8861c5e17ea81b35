import { printableLines } from "../terminal/printable.ts";
import { systemFailure, UserError } from "./errors.ts";

/** Tells the user what ended a command, and gives the exit code for it. */
export function reportFailure(error: unknown): number {
  const failure = error instanceof UserError ? error : systemFailure(error);
  if (failure) {
    console.error(printableLines(`cliff: ${failure.message}`));
    return failure.exitCode;
  }
  // Thrown on, it would be taken for a stream's stray rejection, and the exit code would be 0.
  console.error("cliff: internal error:", error);
  return 1;
}
