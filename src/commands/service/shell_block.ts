// The lines that point a new shell at the proxy, but only while it is running.
//
// A variable is changed only if it is unset or still what `enable` saw: the user may since have
// moved to another provider, whose key must not reach the old one. If the proxy is down, a value
// inherited from an older shell is taken back.

import type { Condition } from "../../agents/shared/launcher.ts";
import { fishWord, shellWord } from "../../base/system/quote.ts";
import { hasCredentials } from "../../core/upstreams/addresses.ts";
import type { Instance, Variable } from "./instance.ts";

const NOTE = "# Written by `cliff enable`, and removed by `cliff disable`.";
const LOOPBACK = "127.0.0.1,localhost";
const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"]
  .flatMap((name) => [name, name.toLowerCase()]);

/** The block for the profile at `path`. */
export function shellBlock(path: string, instance: Instance, variables: Variable[]): string[] {
  const isFish = path.endsWith(".fish");
  // The user's own line for the proxy may run after the block, as fish's config.fish does.
  const hasProxy = PROXY_VARIABLES.some((name) => Deno.env.get(name));
  return [
    NOTE,
    ...variables.length > 0 ? (isFish ? fish : posix)(instance, variables) : [],
    "# Some agents would send loopback to a forward proxy, even while cliff is down.",
    ...(isFish ? fishNoProxy : posixNoProxy)(hasProxy),
  ];
}

function posixNoProxy(always: boolean): string[] {
  const lines = [
    "NO_PROXY=${NO_PROXY:-${no_proxy-}} no_proxy=${no_proxy:-$NO_PROXY}",
    ...["NO_PROXY", "no_proxy"].map((name) =>
      `case $${name} in '*' | *${LOOPBACK}*) ;; *) ${name}=\${${name}:+$${name},}${LOOPBACK} ;; esac`
    ),
    "export NO_PROXY no_proxy",
  ];
  const proxies = PROXY_VARIABLES.map((name) => `\${${name}-}`).join("");
  return always ? lines : [`if [ -n "${proxies}" ]; then`, ...indented(lines), "fi"];
}

function fishNoProxy(always: boolean): string[] {
  const lines = [
    'test -n "$NO_PROXY"; or set -gx NO_PROXY $no_proxy',
    'test -n "$no_proxy"; or set -gx no_proxy $NO_PROXY',
    ...["NO_PROXY", "no_proxy"].map((name) =>
      `string match -qr '^\\*$|${LOOPBACK}' -- "$${name}"; ` +
      `or set -gx ${name} (string join , -- $${name} ${LOOPBACK})`
    ),
  ];
  const proxies = PROXY_VARIABLES.map((name) => `$${name}`).join("");
  return always ? lines : [`if test -n "${proxies}"`, ...indented(lines), "end"];
}

const indented = (lines: string[]) => lines.map((line) => `  ${line}`);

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
    const { name, value, before, conditions } = variable;
    const known = isSecret(variable) ? "*" : ["", ...before ? [before] : []].map(word).join("|");
    const line = `  case \${${name}-} in ${known}) export ${name}=${word(value)} ;; esac`;
    return conditions
      ? [
        `  if ${conditions.map(holds).join(" && ")}; then`,
        `  ${line}`,
        "  else",
        `  ${takeBack(variable)}`,
        "  fi",
      ]
      : [line];
  };
  const holds = ({ name, value }: Condition) =>
    value === undefined ? `[ -n "\${${name}-}" ]` : `[ "\${${name}-}" = ${word(value)} ]`;
  const takeBack = (variable: Variable) => {
    if (isSecret(variable)) return "  :";
    const { name, value, before } = variable;
    const undo = before ? `export ${name}=${word(before)}` : `unset ${name}`;
    return `  case \${${name}-} in ${word(value)}) ${undo} ;; esac`;
  };
  return [
    `if [ -r ${file} ] && read -r cliff_pid <${file} &&`,
    `  ${isRunning(word(marker))}; then`,
    ...variables.flatMap(point),
    "else",
    ...variables.map(takeBack),
    "fi",
    "unset cliff_pid",
  ];
}

function fish({ pidFile, marker }: Instance, variables: Variable[]): string[] {
  const [file, word] = [fishWord(pidFile), fishWord];
  const point = (variable: Variable) => {
    const { name, value, before, conditions } = variable;
    const set = `set -gx ${name} ${word(value)}`;
    const line = isSecret(variable)
      ? `  ${set}`
      : `  if contains -- "$${name}" '' ${word(before ?? "")}; ${set}; end`;
    if (!conditions) return [line];
    const otherwise = isSecret(variable) ? [] : ["  else", `  ${takeBack(variable)}`];
    return [`  if ${conditions.map(holds).join("; and ")}`, `  ${line}`, ...otherwise, "  end"];
  };
  const holds = ({ name, value }: Condition) =>
    value === undefined ? `test -n "$${name}"` : `test "$${name}" = ${word(value)}`;
  const takeBack = ({ name, value, before }: Variable) => {
    const undo = before ? `set -gx ${name} ${word(before)}` : `set -eg ${name}`;
    return `  if test "$${name}" = ${word(value)}; ${undo}; end`;
  };
  return [
    `if test -r ${file}; and read -l cliff_pid <${file}`,
    `  and ${isRunning(word(marker))}`,
    ...variables.flatMap(point),
    "else",
    ...variables.filter((variable) => !isSecret(variable)).map(takeBack),
    "end",
  ];
}
