// Says what a shell command does to files, without running it.

import type { FileAction } from "../../compaction/files/action.ts";
import { Findings } from "./findings.ts";
import { withReads } from "./output.ts";
import { entering, type Scope } from "./scope.ts";
import { Walk } from "./walk.ts";
import { literal } from "./words.ts";

export { pathsIn } from "./path_words.ts";

export interface ShellCall {
  /** In order, if the command succeeds. */
  actions: FileAction[];
  /** If it failed or is still running: it shows no file, and only may have changed some. */
  ifFailed: FileAction[];
  /** It only looks things up. Running tests or a build is not a look-up. */
  isReadOnly: boolean;
  /** It names a credential file, or prints the environment. */
  touchesCredentials: boolean;
}

export interface ShellOptions {
  /** The folder that the command starts in, if not the agent's own. */
  folder?: string;
  /** The next command starts in the folder where this one ends. */
  keepsFolder?: boolean;
  /** The client trims the white space before the output's first line. */
  trimsIndent?: boolean;
}

/** Stands for a folder that cannot be told, so that its files are taken for no others. */
const UNKNOWN_FOLDER = "/(unknown folder)";

function asPossible(action: FileAction): FileAction {
  switch (action.is) {
    case "wrote":
      return { is: "changed", paths: [action.path], isCertain: false };
    case "moved":
      return { is: "changed", paths: [action.path, action.to], isCertain: false };
    case "changed":
      return { ...action, isCertain: false };
    default:
      return action;
  }
}

function endingIn({ folders }: Scope): FileAction[] {
  const path = (folders?.length === 1 && folders[0]) || UNKNOWN_FOLDER;
  return path === "." ? [] : [{ is: "entered", path }];
}

function parsed(script: string, start: Scope, options: ShellOptions): ShellCall {
  const { keepsFolder, trimsIndent = false } = options;
  const walk = new Walk();
  const { scope, output } = walk.run(script, start);
  const { findings } = walk;
  const { isReadOnly, isNoisy, touchesCredentials } = findings;
  const actions = isNoisy || touchesCredentials
    ? findings.actions
    : withReads(output, findings, trimsIndent);
  return {
    actions: keepsFolder ? [...actions, ...endingIn(scope)] : actions,
    ifFailed: findings.actions.map(asPossible),
    isReadOnly,
    touchesCredentials,
  };
}

function unparsed(script: string, start: Scope): ShellCall {
  const findings = new Findings();
  findings.name([], script, start);
  const { actions, touchesCredentials } = findings;
  return { actions, ifFailed: [...actions], isReadOnly: false, touchesCredentials };
}

/** Never throws: a script that cannot be followed may have written to any path that it names. */
export function readShell(script: string, options: ShellOptions = {}): ShellCall {
  const home: Scope = { folders: ["."], variables: new Map() };
  const start = options.folder ? entering(home, literal(options.folder)) : home;
  try {
    return parsed(script, start, options);
  } catch {
    return unparsed(script, start);
  }
}
