// Finds credentials in what a call was given and in what it printed.

import { holdsPrivateKey, isCredentialFile } from "../compaction/files/credentials.ts";
import { pathsIn } from "./shell/mod.ts";

/** The file that a search names before its line, or that a heading names above its text. */
const QUOTED_FILE =
  /^(?:(?:File:|---|\+\+\+|==>) (\S{1,300})(?: ---| <==)?$|([^\s:]{1,300}?)(?::|-\d{1,9}-))/gm;

/** The credential files among a text's words. */
export function credentialFilesIn(text: string): string[] {
  return pathsIn(text).filter(isCredentialFile);
}

/** Whether an output has a private key, or lines that it says are from a credential file. */
export function showsCredentials(output: string): boolean {
  if (holdsPrivateKey(output)) return true;
  for (const [, inHeading, beforeLine] of output.matchAll(QUOTED_FILE)) {
    const path = beforeLine ?? inHeading ?? "";
    // A bare `secrets:` is a key in some YAML.
    if (/[./_]/.test(path) && isCredentialFile(path)) return true;
  }
  return false;
}

/** Whether a client's note has a private key, or names a credential file and goes on to quote it. */
export function quotesCredentials(note: string): boolean {
  const [, heading] = /^(?:<[\w-]{1,40}>\s{0,4})?([^\n]{1,700}:)\n/.exec(note) ?? [];
  return holdsPrivateKey(note) || (heading !== undefined && credentialFilesIn(heading).length > 0);
}
