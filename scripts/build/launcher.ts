// The shell script that starts a bundle, where there is no single executable.

import { SET_ASIDE, SNAPSHOT } from "../../src/base/system/launcher_variables.ts";
import { RUNTIME_FOLDER } from "../../src/base/system/program.ts";

/** What the launcher sets for Deno. */
const REPLACED = ["HOME", "DENO_DIR", "DENO_NO_UPDATE_CHECK", "DENO_DISABLE_NODE_SHIM"];

/** Deno reads these as it starts, but they are meant for the user's own programs. */
const HIDDEN = [
  "NPM_CONFIG_REGISTRY",
  "NPM_CONFIG_MIN_RELEASE_AGE",
  "NPM_CONFIG_REPLACE_REGISTRY_HOST",
  "NODE_OPTIONS",
  "DENO_AUTO_SERVE",
  "DENO_COMPAT",
  "DENO_CONDITIONS",
  "DENO_COVERAGE_DIR",
  "DENO_V8_FLAGS",
  "OTEL_DENO",
];

/** Linux refuses to start a program if one variable is over 128 KiB. */
const LONGEST_SNAPSHOT = 130_000;

/** What a launcher starts. The names are of files in the runtime folder. */
export interface Launched {
  runtime: string;
  flags: readonly string[];
  code: string;
  files: readonly string[];
}

/** The script's text. Its own variables have long names, since it would overwrite the user's. */
export function launcher({ runtime, flags, code, files }: Launched): string {
  const setAside = [...REPLACED, ...HIDDEN]
    .map((name) => `export ${SET_ASIDE}${name}="\${${name}+=}\${${name}-}"`);
  return `#!/bin/sh
# Starts cliff on its private copy of Deno. The installer keeps the files named here:
# ${files.join(" ")}
cliff_self=$0
while [ -L "$cliff_self" ]; do
  cliff_link=$(command -p readlink "$cliff_self")
  case $cliff_link in
    /*) cliff_self=$cliff_link ;;
    *) cliff_self=\${cliff_self%/*}/$cliff_link ;;
  esac
done
case $cliff_self in
  */*) cliff_lib=\${cliff_self%/*}/${RUNTIME_FOLDER} ;;
  *) cliff_lib=./${RUNTIME_FOLDER} ;;
esac

# cliff puts the user's environment back from these. Only the commands that start the user's own
# programs pay for a copy of it from before this shell touched it.
case \${1-} in
  run | best-of)
    cliff_environ=$(command -p base64 2>/dev/null <"/proc/$$/environ") &&
      [ "\${#cliff_environ}" -le ${LONGEST_SNAPSHOT} ] && export ${SNAPSHOT}="$cliff_environ"
    ;;
esac
${setAside.join("\n")}
unset ${HIDDEN.join(" ")}

# Deno's cache stays in the user's home. With no home, Deno does without one.
cliff_cache=\${XDG_CACHE_HOME:-\${HOME:-/dev/null}/.cache}
export DENO_DIR="\${DENO_DIR:-$cliff_cache/deno}"
# No flag keeps Deno from reading ~/.npmrc, and it stops at one that it does not like.
export HOME="$cliff_lib"
# Where there is no Node, Deno would put itself on the agent's PATH as \`node\`.
export DENO_DISABLE_NODE_SHIM=1 DENO_NO_UPDATE_CHECK=1
exec "$cliff_lib/${runtime}" run ${flags.join(" ")} "$cliff_lib/${code}" "$@"
`;
}
