import { dirname } from "node:path";
import { printable } from "../terminal/printable.ts";
import { causeOf } from "./errors.ts";
import { makePrivateFolder } from "./paths.ts";

/** Lines for the user. None may hold conversation text or a credential. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  /** Shown with `--verbose`. */
  detail(message: string): void;
}

const MAX_FILE_BYTES = 2 * 1024 * 1024;

/** A log that hands each line to `write`. A log that cannot be written fails no request. */
export function createLog(
  write: (line: string) => void,
  verbose: boolean,
  onFailure: (error: unknown) => void = () => {},
): Log {
  const line = (message: string) => {
    try {
      write(`${new Date().toISOString()} ${printable(message, 1000)}`);
    } catch (error) {
      onFailure(error);
    }
  };
  return {
    info: line,
    warn: (message) => line(`warning: ${message}`),
    detail: verbose ? line : () => {},
  };
}

/** A log that says nothing. */
export const SILENT: Log = createLog(() => {}, false);

/** Appends lines to a file that several processes may share. A full one becomes `<path>.1`. */
export function appendingTo(path: string): (line: string) => void {
  return (line) => {
    makePrivateFolder(dirname(path));
    Deno.writeTextFileSync(path, `${line}\n`, { append: true, mode: 0o600 });
    if (Deno.statSync(path).size > MAX_FILE_BYTES) Deno.renameSync(path, `${path}.1`);
  };
}

/** One stream's stray rejection must not end every other conversation. */
export function surviveStrayErrors(log: Log): void {
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    log.warn(`internal error: ${causeOf(event.reason)}`);
  });
}
