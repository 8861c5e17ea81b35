// Makes a summary's file parts, and keeps credentials out of them.

import type { FileAction } from "../compaction/files/action.ts";
import { holdsPrivateKey, isCredentialFile } from "../compaction/files/credentials.ts";
import type { FileUse } from "../compaction/message.ts";
import { clip } from "../compaction/text.ts";
import type { Meaning } from "./client.ts";
import { hasChanged } from "./file_calls.ts";
import { defused } from "./notes.ts";
import { showsText } from "./shell_calls.ts";

const BY_CHARS = 120;

/** The part for an action. `by` may be long, and have several lines. */
export function fileUse(action: FileAction, by: string, id = "", chars = 0): FileUse {
  const line = clip(by.slice(0, 4 * BY_CHARS).replace(/\s+/g, " ").trim(), BY_CHARS - 1);
  return { kind: "file", action: withoutSecrets(action), id, by: defused(line), chars };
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
