// Says what a shell command does to files, without running it.

import type { FileAction } from "../../compaction/files/action.ts";
import { isCredentialFile } from "../../compaction/files/credentials.ts";
import { pathsIn } from "./path_words.ts";

export { pathsIn };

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

export function readShell(
  script: string,
  _options: { folder?: string; keepsFolder?: boolean } = {},
): ShellCall {
  const paths = pathsIn(script);
  const actions: FileAction[] = [{ is: "named", paths }];
  const touchesCredentials = paths.some(isCredentialFile);
  return { actions, ifFailed: actions, isReadOnly: false, touchesCredentials };
}
