// Whether a word of a command may lead to a secret.

import { isCredentialFile } from "../../compaction/files/credentials.ts";
import type { Word } from "./words.ts";

/** What a glob such as `.e*` is tried against. */
const HIDDEN_CREDENTIALS = [".env", ".env.local", ".netrc", ".npmrc", ".git-credentials"];
const CREDENTIAL_FOLDER = /(?:^|\/)\.(?:ssh|aws|gnupg|kube|docker)\/[^/]*\*/;
const PROCESS_ENVIRONMENT = /^\/proc\/[^/]+\/environ$/;
const SECRET_VARIABLE = /\$\{?\w{0,60}(?:KEY|TOKEN|SECRET|PASSW)/i;
const PATH_CHARS = 300;

function mayMatchCredential(glob: string): boolean {
  const name = glob.slice(glob.lastIndexOf("/") + 1);
  const start = name.slice(0, name.indexOf("*"));
  const end = name.slice(name.lastIndexOf("*") + 1);
  const matches = (hidden: string) => hidden.startsWith(start) && hidden.endsWith(end);
  return CREDENTIAL_FOLDER.test(glob) ||
    ["", "a", "rsa"].some((filling) => isCredentialFile(glob.replaceAll("*", filling))) ||
    (name.includes("*") && start.startsWith(".") && HIDDEN_CREDENTIALS.some(matches));
}

export function mayBeCredential(word: Word): boolean {
  return [...new Set([word.text, ...word.paths ?? []])].some((text) => {
    // The file may follow something else, as in `--env-file=.env`, `HEAD:.env` and `@.env`.
    const path = text.slice(-PATH_CHARS).split(/[=:@]/).at(-1) ?? "";
    if (path.includes("*")) return mayMatchCredential(path);
    return isCredentialFile(path) || PROCESS_ENVIRONMENT.test(path);
  });
}

/** Whether a word expands a variable that is named like a secret. */
export function expandsSecret(word: Word): boolean {
  return word.is === "unknown" && SECRET_VARIABLE.test(word.text);
}
