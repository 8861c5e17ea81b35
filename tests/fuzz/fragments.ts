// Texts made of the words that cliff looks for, taken from the code so that a new row is fuzzed too.

import * as fc from "fast-check";
import { CONVENTIONS } from "../../src/agents/registry.ts";
import { oddText } from "./random.ts";

/** At this length a quadratic search takes minutes, and a linear one milliseconds. */
const LONG = 2 ** 20;
const GAPS = ["", "", "\n", "\n\n", " ", "\r", "x"];
const LITERAL = /"(?:[^"\\\n]|\\.)+"|`[^`\n]+`|(?<=[(\s])\/(?![/*\s])(?:[^/\\\n]|\\.)+\//g;
const SYNTAX =
  /\(\?(?::|<?[=!])|\\[sSwdb]|\$\{[^}]*\}|\{[\d,]+\}|(?<!\\)(?:\[[^\]]*\]|[()|^$*+?.])/;

/** For each file in a folder of `src`, the plain stretches of its strings and patterns, in order. */
export function phrasesIn(folder) {
  const url = new URL(`../../src/${folder}/`, import.meta.url);
  return sourcesIn(url).map((source) =>
    (source.replace(/^import [^;]*;/gm, "").match(LITERAL) ?? [])
      .flatMap((literal) => literal.slice(1, -1).split(SYNTAX))
      .map((phrase) => phrase.replaceAll("\\n", "\n").replace(/\\(.)/g, "$1"))
      .filter(Boolean)
  ).filter(({ length }) => length > 0);
}

function sourcesIn(url) {
  return [...Deno.readDirSync(url)].sort((a, b) => a.name < b.name ? -1 : 1)
    .flatMap(({ name, isDirectory }) =>
      isDirectory ? sourcesIn(new URL(`${name}/`, url)) : Deno.readTextFileSync(new URL(name, url))
    );
}

/** Texts that a row's pattern matches. */
export async function examplesOf(pattern) {
  if (!(pattern instanceof RegExp)) return pattern ? [pattern] : [];
  // fast-check knows no word boundaries or lookarounds.
  const source = pattern.source.replace(/\\b|\(\?<?[=!].*\)/g, "").replaceAll("[^]", ".");
  const matching = fc.stringMatching(new RegExp(`^(?:${source.replace(/^\^/, "")})$`));
  const texts = await fc.sample(matching, { seed: 1, numRuns: 2 * source.split("|").length });
  return [...new Set(texts)].map((text) => text.toWellFormed());
}

const WRAPPERS = CONVENTIONS.flatMap(({ wrappers }) => wrappers);
const TAGS = WRAPPERS.flatMap((tag) => [`<${tag}>`, `</${tag}>`, `<${tag}>x</${tag}>`]);
const PHRASES = [...phrasesIn("core/conventions"), ...phrasesIn("agents")];
const ROWS = await Promise.all(
  CONVENTIONS.flatMap(({ notes, rejection }) =>
    rejection ? [...notes, { opens: rejection }] : notes
  )
    .map(async ({ opens, closes }) => ({
      openings: await examplesOf(opens),
      closings: await examplesOf(closes),
    })),
);

/** Each tool's names, and the arguments that its row reads by name. */
export const TOOLS = await Promise.all(
  CONVENTIONS.flatMap(({ tools }) => tools).map(async (tool) => ({
    names: await examplesOf(tool.name),
    takes: tool.takes,
    fields: Object.values(tool).join(" ").match(/(?<=input\.)\w+|\bcommand\b/g) ?? [],
  })),
);

/** Every word in the agents' rows that could name an argument. */
export const ARGUMENTS = [...new Set(PHRASES.flat())].filter((it) => /^[a-z]\w+$/.test(it));

/** A function that picks phrases which stand close together in one file, as those of one parser do. */
export function neighbours(random, files = PHRASES) {
  const phrases = files.flat();
  const start = random.below(phrases.length);
  return () => phrases[(start + random.below(6)) % phrases.length];
}

/** `unit` over and over, to about `length` characters. */
export const repeated = (unit, length = LONG) =>
  unit.repeat(Math.ceil(length / (unit.length || 1)));

/** What a client might have written. A long one is an opening and then one fragment, repeated. */
export function clientText(random, isLong = false) {
  const { openings, closings } = random.pick(ROWS);
  const phrase = neighbours(random);
  const opening = random.oneIn(3) ? phrase() : random.pick(openings);
  const fragment = () =>
    random.pick([opening, phrase(), phrase(), random.pick([...TAGS, ...closings]), ""]) +
    random.pick(GAPS);
  const middle = isLong
    ? repeated(fragment() + (random.oneIn(3) ? fragment() : ""))
    : random.some(6, fragment).join("");
  const text = opening + middle + (random.oneIn(2) ? fragment() : oddText(random)) + ".";
  const tag = random.pick(WRAPPERS);
  return random.oneIn(4) ? `<${tag}>\n${text}\n</${tag}>` : text;
}
