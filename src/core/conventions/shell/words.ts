// What a word of a script stands for, as far as that is known without running the script.

import type { Word as SyntaxWord, WordPart } from "unbash";

export interface Word {
  /** Without its quotes. What could not be expanded stays as it was written. */
  text: string;
  is: "literal" | "glob" | "unknown";
  /** The files, folders or globs that it may stand for; undefined if it may be any. */
  paths: readonly string[] | undefined;
}

/** The values that each variable may have. One that is missing may have any. */
export type Variables = ReadonlyMap<string, readonly Word[]>;

const MOST_CHOICES = 64;
/** Expanding `a=$a$a` again and again would otherwise double the work each time. */
const VALUE_CHARS = 500;
/** A name that only a fresh temporary file has. */
const TEMPORARY = "/tmp/tmp.XXXXXXXXXX";
const WELL_KNOWN_VARIABLES = new Map([["HOME", literal("~")], ["TMPDIR", guessed("/tmp")]]);
/** A route's folder, such as `[id]`: the shell leaves it alone, since it matches no file. */
const ROUTE_PARAMETER = /^\[\[?(?:\.\.\.)?[a-z][a-zA-Z_]+\]$/;

export function literal(text: string): Word {
  return { text, is: "literal", paths: [text] };
}

export function unknown(text: string, paths?: readonly string[]): Word {
  return { text, is: "unknown", paths };
}

function guessed(path: string): Word {
  return unknown(path, [path]);
}

/** The folder that holds whatever starts with `prefix`; undefined if the prefix is empty. */
function folderAround(prefix: string): string[] | undefined {
  if (prefix === "") return undefined;
  const slash = prefix.lastIndexOf("/");
  return [slash < 0 ? "." : prefix.slice(0, slash) || "/"];
}

/** For a program that expands patterns itself, by its own rules: the folder that they are in. */
export function widened(word: Word): Word {
  const pattern = word.text.search(/[*?{]|\.\.\.$/);
  if (pattern < 0 || word.is !== "literal") return word;
  return unknown(word.text, folderAround(word.text.slice(0, pattern)) ?? ["."]);
}

function valuesOf(name: string, text: string, variables: Variables): readonly Word[] {
  const values = variables.get(name) ?? [WELL_KNOWN_VARIABLES.get(name) ?? unknown(text)];
  return values.some((value) => value.text.length > VALUE_CHARS) ? [unknown(text)] : values;
}

/** Any one of several words. */
function oneOf(text: string, choices: readonly Word[]): Word {
  const [first] = choices;
  if (first && choices.length === 1) return first;
  if (choices.some(({ paths }) => !paths)) return unknown(text);
  const paths = choices.flatMap((choice) => choice.paths ?? []);
  return unknown(text, paths.length <= MOST_CHOICES ? paths : undefined);
}

function expandPart(part: WordPart, variables: Variables, isQuoted: boolean): Word {
  const variable = (name: string) => {
    const value = oneOf(part.text, valuesOf(name, part.text, variables));
    // Without quotes, the shell splits a value into words and expands its globs.
    const isSplit = !isQuoted && (value.paths ?? []).some((path) => /\s|^$/.test(path));
    if (isSplit) return unknown(value.text);
    return !isQuoted && value.is === "literal" && /[*?]/.test(value.text) ? widened(value) : value;
  };
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return literal(part.value);
    case "DoubleQuoted":
      return joined(part.parts.map((child) => expandPart(child, variables, true)));
    case "Glob":
      if (part.kind === "star") return { text: "*", is: "glob", paths: ["*"] };
      return ROUTE_PARAMETER.test(part.text) ? literal(part.text) : unknown(part.text, ["*"]);
    case "SimpleExpansion":
      return variable(part.text.slice(1));
    case "ParameterExpansion":
      return part.operation || part.index || part.prefix
        ? unknown(part.text)
        : variable(part.parameter);
    case "CommandExpansion":
      return unknown(part.text, /^\$\(mktemp(?: -d)?\)$/.test(part.text) ? [TEMPORARY] : undefined);
    default:
      return unknown(part.text);
  }
}

function pathsOfJoined(parts: readonly Word[]): string[] | undefined {
  let starts = [""];
  for (const { paths } of parts) {
    if (!paths || starts.length * paths.length > MOST_CHOICES) {
      return starts.includes("") ? undefined : starts.flatMap((start) => folderAround(start) ?? []);
    }
    starts = starts.flatMap((start) => paths.map((path) => start + path));
  }
  return starts;
}

function joined(parts: readonly Word[]): Word {
  const text = parts.map((part) => part.text).join("");
  if (parts.every((part) => part.is === "literal")) return literal(text);
  const is = parts.some((part) => part.is === "unknown") ? "unknown" : "glob";
  return { text, is, paths: pathsOfJoined(parts) };
}

/** The words that the shell makes of one: several if it has a plain list such as `a.{ts,js}`. */
export function expand(word: SyntaxWord, variables: Variables): Word[] {
  if (!word.parts) return [literal(word.value)];
  const parts = word.parts.map((part) => expandPart(part, variables, false));
  const at = word.parts.findIndex((part) => part.type === "BraceExpansion");
  const list = word.parts[at]?.text.match(/^\{([\w./,-]*)\}$/)?.[1]?.split(",") ?? [];
  const isSmall = list.length <= MOST_CHOICES && word.text.length <= VALUE_CHARS &&
    parts.every(({ paths = [] }) => paths.length <= 1);
  if (list.length < 2 || !isSmall) return [joined(parts)];
  return list.map((item) => joined(parts.with(at, literal(item))));
}
