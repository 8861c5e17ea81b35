// The few shell commands that the audit understands. It takes any other to have changed anything,
// so a command that it cannot follow costs a check, and never makes a view look stale.

import { posix } from "node:path";

/** A command that prints lines of one file, and nothing else. */
export interface ShellRead {
  path: string;
  isNumbered: boolean;
  /** An output of fewer lines than this is the whole file. */
  wholeBelow: number;
}

const FILE = String.raw`["']?(?<path>[\w./@+][\w./@+-]*)["']?`;
const RANGE = String.raw`sed -n ["']?(?<first>\d+),(?<last>\d+)p["']?`;
const READS = [
  String.raw`(?:cat|(?<numbered>cat -n|nl -ba)) ${FILE}(?: \| ${RANGE})?`,
  String.raw`${RANGE} ${FILE}`,
  String.raw`head -(?:n ?)?(?<last>\d+) ${FILE}`,
  String.raw`(?<fromEnd>tail) -(?:n ?)?\d+ ${FILE}`,
].map((form) => new RegExp(String.raw`^(?:cd (?<folder>[\w./@+-]+) && )?${form}$`));

const LOOKS = "cat|nl|head|tail|sed -n|grep|rg|ls|find|wc|sort|uniq|cut|tr|jq|diff|echo|printf|" +
  "pwd|cd|which|sleep|true|date|stat|file|tree|ps|lsof|mkdir";
const ASKS_GIT = String.raw`git (?:-C \S+ )?(?:status|diff|log|show|blame|grep|branch|rev-parse|` +
  "ls-files|merge-base|remote|fetch|add|push)|gh (?:api|(?:pr|run|issue) (?:view|list|diff|checks|create))";
const CHECKS =
  "go (?:test|vet|build|doc|list|env)|golangci-lint run|cargo (?:test|check|build)|pytest|" +
  "(?:npx |bunx )?tsc|(?:npm|pnpm|yarn|bun|deno) (?:run )?(?:test|tsc|typecheck|check-types)";
const HARMLESS = new RegExp(
  String.raw`^(?:env |\w+=\S* )*(?:${LOOKS}|${ASKS_GIT}|${CHECKS})(?![\w-])`,
);
const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"/g;
const DISCARDED_OUTPUT = /\d?>(?:&\d| ?\/dev\/null)/g;
const MAY_WRITE = /[>`]|\$\(| -(?:exec|delete|-?update|-fix|-write)\b/;

export function fileReadBy(command: string): ShellRead | undefined {
  const groups = READS.map((form) => form.exec(command.trim())?.groups).find(Boolean);
  if (!groups) return undefined;
  const { folder = "", path = "", numbered, first = "1", last = "Infinity", fromEnd } = groups;
  return {
    path: pathFrom(folder, path),
    isNumbered: numbered !== undefined,
    wholeBelow: first === "1" && !fromEnd ? Number(last) : 0,
  };
}

/** Whether a command only looks, builds or tests. */
export function isHarmless(command: string): boolean {
  const bare = command.replace(QUOTED, "''").replace(DISCARDED_OUTPUT, "");
  const steps = bare.split(/[|&;\n]/).map((step) => step.trim()).filter(Boolean);
  return !MAY_WRITE.test(bare) && steps.every((step) => HARMLESS.test(step));
}

/** Where `path` leads from `folder`, which may be empty. */
export function pathFrom(folder: string, path: string): string {
  return posix.isAbsolute(path) ? path : posix.join(folder, path);
}
