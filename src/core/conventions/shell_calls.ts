// A shell tool's call. `shell/` says what the command does; this says whether it did, and hands it
// the output without the client's words around it.

import type { FileAction, Printed, Read } from "../compaction/files/action.ts";
import { isCredentialFile } from "../compaction/files/credentials.ts";
import type { FileCall } from "./contract.ts";
import { readShell, type ShellCall, type ShellOptions } from "./shell/mod.ts";
import { file, type Meaning, SECRET } from "./vocabulary.ts";

/** What a result says of its command. */
export interface ShellOutput {
  /** A command that was interrupted, or that is still running, has "failed". */
  status: "succeeded" | "failed" | "unknown" | "refused";
  /** All that it printed; undefined if the client cut it. */
  printed?: string;
}

/** How one client reports a command. */
export type ShellFormat = (text: string) => ShellOutput;

/** A pipeline or a list can exit with 0 though a program in it has complained. */
const COMPLAINT =
  /^(?:(?:\/[\w/]{1,30}\/)?(?:cat|sed|nl|awk|grep|rg|perl|mv|cp|rm|bash|zsh|fatal): |(?:zsh|\(eval\)):(?:\w{1,20}:){1,2} |[\w./-]{1,40}: [^\n]{0,400}(?:No such file or directory|Permission denied|Is a directory|not found|Read-only file system|Operation not permitted))/m;

export function hasComplaint(printed: string): boolean {
  return COMPLAINT.test(printed);
}

export function showsText(action: FileAction): action is Read | Printed {
  return action.is === "read" || action.is === "printed";
}

/** A call that runs one command. */
export function runsCommand(
  command: string,
  format: ShellFormat,
  options?: ShellOptions,
): FileCall {
  const call = shellCall(readShell(command, options), format, /&&|\|\|/.test(command));
  return command === "" ? { ...call, lacksCommand: true } : call;
}

function shellCall(shell: ShellCall, format: ShellFormat, hasConditions: boolean): FileCall {
  return {
    only: shell.isReadOnly ? "looks" : undefined,
    isCommand: true,
    credentials: credentialsOf(shell),
    after: (text, failed) =>
      [
        ...missingIn(text),
        ...failed ? shell.ifFailed : actionsAfter(shell, format, text, hasConditions),
      ]
        .map((action) => file(action)),
  };
}

const MISSING =
  /^(?:cat|nl|head|tail|sed): (?:can't read |cannot open )?'?([^\n':]{1,500})'?(?: for reading)?: No such file/m;
const COMPLAINT_CHARS = 2000;

/** A file that could not be printed may be gone, or the command may have run in another folder. */
function missingIn(text: string): FileAction[] {
  const path = MISSING.exec(text.slice(0, COMPLAINT_CHARS))?.[1];
  return path ? [{ is: "named", paths: [path] }] : [];
}

function actionsAfter(
  { actions, ifFailed, isReadOnly }: ShellCall,
  format: ShellFormat,
  text: string,
  hasConditions: boolean,
): readonly FileAction[] {
  const { status, printed } = format(text);
  if (status === "refused") return [];
  if (status === "failed") return ifFailed;
  if (hasComplaint(printed ?? text)) {
    return [...ifFailed, ...actions.filter(({ is }) => is === "entered")];
  }
  // A program that fails says so, but a condition that fails need not.
  const isSilent = printed === "" && !hasConditions;
  if (status === "unknown" && !isReadOnly && !isSilent) return ifFailed;
  if (!printed) return actions.filter((action) => !showsText(action));
  return actions.map((action) => showsText(action) ? readingBare(action, format) : action);
}

/** The same action, for an output that is still in the client's format. */
function readingBare(action: Read | Printed, format: ShellFormat): FileAction {
  if (action.is === "printed") {
    return {
      ...action,
      textIn(output) {
        const { status, printed } = format(output);
        return printed && status !== "failed" ? action.textIn(printed) : undefined;
      },
    };
  }
  return {
    ...action,
    seenIn(output) {
      const { status, printed } = format(output);
      return printed && status !== "failed" ? action.seenIn(printed) : undefined;
    },
  };
}

/** Whether a command may print a secret, or may even have one in its own text. */
function credentialsOf(shell: ShellCall): FileCall["credentials"] {
  const mayWrite = (action: FileAction) =>
    !showsText(action) && ("paths" in action ? action.paths : [action.path]).some(isCredentialFile);
  if (!shell.isReadOnly && shell.actions.some(mayWrite)) return "writes";
  return shell.touchesCredentials ? "reads" : undefined;
}

/** What a command that the user ran has changed. */
export function ranByUser(command: string, hasSucceeded = false): Meaning[] {
  return ranWithoutCall(command, hasSucceeded, "! ");
}

/** What the model's command may have changed, where its call is only a part of its text. */
export function ranUnseen(command: string): Meaning[] {
  return ranWithoutCall(command, false, "");
}

/** The output of such a command belongs to no call, so it is no file's text. */
function ranWithoutCall(command: string, hasSucceeded: boolean, prompt: string): Meaning[] {
  const shell = readShell(command);
  const changes = (hasSucceeded ? shell.actions : shell.ifFailed).filter((it) => !showsText(it));
  const credentials = credentialsOf(shell);
  const by = credentials === "writes" ? "a command that names credentials" : prompt + command;
  return [...changes.map((it) => file(it, by)), ...credentials ? [SECRET] : []];
}
