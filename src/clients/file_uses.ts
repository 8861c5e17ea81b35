// Which files a call shows to the model. A client's row names one of these as its `reads`.

import { type JsonObject, string } from "../wire/json.ts";
import type { Tool } from "./client.ts";

const PRINTS = /^(?:cat|nl|sed|head|tail|awk|bat|rg|grep|git)$/;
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
  const paths = command.slice(0, MOST_COMMAND_CHARS).split(/[;&|\n]+/).flatMap((part) => {
    const [program = "", ...words] = part.trim().split(/\s+/);
    const isPrinting = PRINTS.test(program) &&
      (program !== "git" || /^(?:diff|show)$/.test(words[0] ?? ""));
    const names = isPrinting ? words.map((word) => word.replace(/^["']|["']$/g, "")) : [];
    return names.filter((name) => FILE_NAME.test(name));
  });
  // `sed -i` and `cat > FILE` change the files that they name.
  const changes = /\bsed\s+(?:-\w+\s+)?-i|\bcat\s*(?:<<\S+\s*)?>/.test(
    command.slice(0, MOST_COMMAND_CHARS),
  );
  return { paths: [...new Set(paths)], range: command, changes };
};
