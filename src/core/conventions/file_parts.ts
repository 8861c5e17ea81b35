// Makes a summary's file parts, and keeps credentials out of them.

import type { FileAction } from "../compaction/files/action.ts";
import { holdsPrivateKey, isCredentialFile } from "../compaction/files/credentials.ts";
import type { FileUse } from "../compaction/message.ts";
import { clip } from "../compaction/text.ts";
import { hasChanged } from "./file_calls.ts";
import { showsText } from "./shell_calls.ts";
import type { Meaning } from "./vocabulary.ts";

const BY_CHARS = 120;

/** The cause of a change, which may be long and have several lines, as a summary names it. */
export function inOneLine(by: string): string {
  return clip(by.slice(0, 4 * BY_CHARS).replace(/\s+/g, " ").trim(), BY_CHARS - 1);
}

/** The part for an action. */
export function fileUse(action: FileAction, by: string, id = "", chars = 0): FileUse {
  return { kind: "file", action: withoutSecrets(action), id, by, chars };
}

function withoutSecrets(action: FileAction): FileAction {
  switch (action.is) {
    case "noticed": {
      const hasKey = action.seen?.stretches.some(({ lines }) => lines.some(holdsPrivateKey));
      return hasKey || isCredentialFile(action.path) ? { ...action, seen: undefined } : action;
    }
    case "wrote":
    case "edited":
      return isCredentialFile(action.path) ? hasChanged([action.path]) : action;
    default:
      return action;
  }
}

/** Whether a meaning brings a file's text out of its result. */
export function isFileText(meaning: Meaning): boolean {
  return meaning.is === "file" && showsText(meaning.action);
}

/** What is left of a result's meaning when the call or the result has credentials in it. */
export function withheld(meaning: Meaning): Meaning[] {
  if (meaning.is === "state" || meaning.is === "report" || isFileText(meaning)) return [];
  if (meaning.is !== "file") return [meaning];
  const { action } = meaning;
  const hasText = action.is === "wrote" || action.is === "edited";
  return [hasText ? { ...meaning, action: hasChanged([action.path]) } : meaning];
}
