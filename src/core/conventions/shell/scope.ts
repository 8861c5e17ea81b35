// What a shell remembers from one command to the next: its folder and its variables.

import { posix } from "node:path";
import type { Assignment } from "unbash";
import { Options } from "./options.ts";
import { detached } from "./path_words.ts";
import { expand, literal, unknown, type Variables, type Word } from "./words.ts";

export interface Scope {
  /** The folders that the shell may be in, from the agent's own; undefined if it may be any. */
  folders: readonly string[] | undefined;
  variables: Variables;
}

const MOST_FOLDERS = 4;
const MOST_VARIABLES = 32;
const MOST_VALUES = 64;
const PATH_CHARS = 1000;
const ABSOLUTE = /^(?:[/~]|[A-Za-z]:[/\\])/;

/** The paths that a word may stand for, from the agent's own folder; undefined if it may be any. */
export function pathsOf({ paths }: Word, { folders }: Scope): string[] | undefined {
  if (!paths) return undefined;
  const found: string[] = [];
  for (const path of paths) {
    if (path === "") continue;
    const starts = ABSOLUTE.test(path) ? ["."] : folders;
    if (!starts || path.length > PATH_CHARS) return undefined;
    for (const start of starts) found.push(start === "." ? path : posix.join(start, path));
  }
  return found.some((path) => path.length > PATH_CHARS) ? undefined : found.map(detached);
}

/** The one path that a word stands for, if that is known. */
export function exactPathOf(word: Word, scope: Scope): string | undefined {
  const paths = word.is === "literal" ? pathsOf(word, scope) : undefined;
  return paths?.length === 1 ? paths[0] : undefined;
}

export function entering(scope: Scope, folder: Word): Scope {
  const folders = folder.text === "-" ? undefined : pathsOf(folder, scope);
  const isKnown = folders && folders.length > 0 && folders.length <= MOST_FOLDERS;
  return { ...scope, folders: isKnown ? folders.map(withoutLastSlash) : undefined };
}

function withoutLastSlash(folder: string): string {
  return folder.length > 1 && folder.endsWith("/") ? folder.slice(0, -1) : folder;
}

/** With no `values`, the variable may hold anything. */
export function assigning(scope: Scope, name: string, values?: readonly Word[]): Scope {
  const variables = new Map(scope.variables);
  variables.delete(name);
  if (values && values.length <= MOST_VALUES && variables.size < MOST_VARIABLES) {
    variables.set(name, values);
  }
  return { ...scope, variables };
}

export function afterAssignment(scope: Scope, { name, value, append, index }: Assignment): Scope {
  const isPlain = value.type === "Word" && !append && !index;
  return assigning(scope, name, isPlain ? expand(value, scope.variables) : undefined);
}

/** The scope after a command, which only the shell's own commands can change. */
export function afterBuiltin(scope: Scope, name: string, args: readonly Word[]): Scope {
  switch (name) {
    case "cd":
      return entering(scope, new Options(args).operands[0] ?? literal("~"));
    case "pushd":
    case "popd":
      return entering(scope, (name === "pushd" && args[0]) || unknown(""));
    case "read":
    case "readarray":
    case "mapfile":
    case "unset":
    case "source":
    case ".":
      return { ...scope, variables: new Map() };
    default:
      return scope;
  }
}

/** What is known after one of two branches has run. */
export function either(one: Scope, other: Scope): Scope {
  if (one === other) return one;
  const folders = one.folders && other.folders && [...new Set([...one.folders, ...other.folders])];
  const agreed = [...one.variables].filter(([name, values]) =>
    other.variables.get(name) === values
  );
  return {
    folders: folders && folders.length <= MOST_FOLDERS ? folders : undefined,
    variables: new Map(agreed),
  };
}

/** Whether a loop's next turn starts with what its first turn took for granted. */
export function stillHolds(before: Scope, after: Scope): boolean {
  return String(before.folders) === String(after.folders) &&
    [...before.variables].every(([name, values]) => after.variables.get(name) === values);
}
