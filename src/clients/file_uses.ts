// Which files a call shows to the model. A client's row names one of these as its `reads`.

import { type JsonObject, string } from "../wire/json.ts";
import type { Tool } from "./client.ts";

/** A command in a script that prints files, with its arguments as group 1. */
const PRINTS =
  /(?:^|[;&|\n])[^\S\n]*(?:cat|nl|sed|head|tail|awk|bat|rg|grep|git[^\S\n]+(?:diff|show))[^\S\n]([^;&|\n]*)/g;
/** `sed -i` and `cat > FILE` change the files that they name. */
const WRITES = /\bsed\s+(?:-\w+\s+)?-i|\bcat\s*(?:<<\S+\s*)?>/;
const FILE_NAME = /^[\w@~./[\]()-]{0,300}\w\.[a-z]\w{0,9}$/i;
const MOST_COMMAND_CHARS = 2000;

/** For a tool that reads the file in argument `path`, or the part of it that `range` arguments give. */
export function readsFile(path: string, ...range: string[]): Tool["reads"] {
  return (input: JsonObject) => {
    const bounds = range.map((name) => input[name]);
    const isWhole = bounds.every((bound) => bound === undefined || bound === null);
    return { paths: [string(input[path])], range: isWhole ? undefined : JSON.stringify(bounds) };
  };
}

/** For a search, which shows lines of a file if it is given just one. */
export const searchesFile: Tool["reads"] = (input) => ({
  paths: [string(input.path)].filter((path) => FILE_NAME.test(path)),
  range: JSON.stringify(input),
});

/** For a shell whose subject is its command: the files that it names to a program that prints. */
export const printsFiles: Tool["reads"] = (_input, command) => {
  const script = command.slice(0, MOST_COMMAND_CHARS);
  const paths = new Set<string>();
  for (const [, words = ""] of script.matchAll(PRINTS)) {
    for (const word of words.split(/\s+/)) {
      const name = word.replace(/^["']|["']$/g, "");
      if (FILE_NAME.test(name)) paths.add(name);
    }
  }
  return { paths: [...paths], range: command, changes: paths.size > 0 && WRITES.test(script) };
};
