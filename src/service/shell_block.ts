// The lines that point a new shell at the proxy, but only while it is running.
//
// A variable is changed only if it is unset or still what `enable` saw: the user may since have
// moved to another provider, whose key must not reach the old one. If the proxy is down, a value
// inherited from an older shell is taken back.

import { hasCredentials } from "../proxy/addresses.ts";
import { fishWord, shellWord } from "../system/quote.ts";
import type { Instance, Variable } from "./instance.ts";

const NOTE = "# Written by `cliff enable`, and removed by `cliff disable`.";
const LOOPBACK = "127.0.0.1,localhost";

/** The block for the profile at `path`. */
export function shellBlock(path: string, instance: Instance, variables: Variable[]): string[] {
  return [NOTE, ...(path.endsWith(".fish") ? fish : posix)(instance, variables)];
}

/** A test that `$cliff_pid` is the proxy. It costs one small process, and no network. */
function isRunning(marker: string): string {
  return Deno.build.os === "linux"
    ? `command grep -qsF -e ${marker} "/proc/$cliff_pid/cmdline"`
    : `/bin/ps -ww -o args= -p "$cliff_pid" 2>/dev/null | command grep -qF -e ${marker}`;
}

/** A URL with a credential is never written to a profile, which may be in a public repository. */
const isSecret = ({ before }: Variable) => before !== undefined && hasCredentials(before);

function posix({ pidFile, marker }: Instance, variables: Variable[]): string[] {
  const [file, word] = [shellWord(pidFile), shellWord];
  const point = (variable: Variable) => {
    const { name, value, before } = variable;
    const known = isSecret(variable) ? "*" : ["", ...before ? [before] : []].map(word).join("|");
    return `  case \${${name}-} in ${known}) export ${name}=${word(value)} ;; esac`;
  };
  const takeBack = ({ name, value, before }: Variable) => {
    const undo = before ? `export ${name}=${word(before)}` : `unset ${name}`;
    return `  case \${${name}-} in ${word(value)}) ${undo} ;; esac`;
  };
  return [
    `if [ -r ${file} ] && read -r cliff_pid <${file} &&`,
    `  ${isRunning(word(marker))}; then`,
    ...variables.map(point),
    "  # Some agents would send loopback to a forward proxy.",
    '  if [ -n "${HTTPS_PROXY-}${https_proxy-}${HTTP_PROXY-}${http_proxy-}" ]; then',
    "    NO_PROXY=${NO_PROXY:-${no_proxy-}}",
    `    case $NO_PROXY in '*' | *${LOOPBACK}*) ;; *) NO_PROXY=\${NO_PROXY:+$NO_PROXY,}${LOOPBACK} ;; esac`,
    '    export NO_PROXY no_proxy="$NO_PROXY"',
    "  fi",
    "else",
    ...variables.map((variable) => isSecret(variable) ? "  :" : takeBack(variable)),
    "fi",
    "unset cliff_pid",
  ];
}

function fish({ pidFile, marker }: Instance, variables: Variable[]): string[] {
  const [file, word] = [fishWord(pidFile), fishWord];
  const point = (variable: Variable) => {
    const { name, value, before } = variable;
    const set = `set -gx ${name} ${word(value)}`;
    return isSecret(variable)
      ? `  ${set}`
      : `  if contains -- "$${name}" '' ${word(before ?? "")}; ${set}; end`;
  };
  const takeBack = ({ name, value, before }: Variable) => {
    const undo = before ? `set -gx ${name} ${word(before)}` : `set -eg ${name}`;
    return `  if test "$${name}" = ${word(value)}; ${undo}; end`;
  };
  return [
    `if test -r ${file}; and read -l cliff_pid <${file}`,
    `  and ${isRunning(word(marker))}`,
    ...variables.map(point),
    "  # Some agents would send loopback to a forward proxy.",
    '  if test -n "$HTTPS_PROXY$https_proxy$HTTP_PROXY$http_proxy"',
    `    and not string match -qr '^\\*$|${LOOPBACK}' -- "$NO_PROXY"`,
    `    set -gx NO_PROXY (string join , -- $NO_PROXY $no_proxy ${LOOPBACK})`,
    "    set -gx no_proxy $NO_PROXY",
    "  end",
    "else",
    ...variables.filter((variable) => !isSecret(variable)).map(takeBack),
    "end",
  ];
}
