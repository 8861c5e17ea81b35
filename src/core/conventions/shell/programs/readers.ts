// Programs that print files, or some of their lines.

import { ANY_FILE, type Call, type Effect, mixed, type Piece } from "../effect.ts";
import { type Program, table, UNKNOWN } from "../effect.ts";
import { names, Options } from "../options.ts";
import { looksLikeFile } from "../path_words.ts";
import { filtered, isWholeFile, narrowed, type Range, type Selection } from "../selection.ts";
import { literal, unknown, type Word } from "../words.ts";
import { inPlace } from "./writers.ts";

type Filter = (selection: Selection) => Selection | undefined;

const MOST_RANGES = 64;

function sourcesOf(call: Call, files: readonly Word[]): readonly Piece[] {
  if (files.length === 0) return call.input;
  return files.map((file) => file.text === "-" ? mixed(call.input) : call.open(file));
}

/** Prints what `filter` leaves of one file's lines. Without it, or of several files, any text. */
function shows(call: Call, files: readonly Word[], filter?: Filter): Effect {
  const sources = sourcesOf(call, files);
  const [only] = sources;
  if (only?.is === "lines" && sources.length === 1) {
    const selection = filter?.(only.selection);
    if (selection) return { kind: "lookUp", files, output: [{ ...only, selection }] };
  }
  return { kind: "lookUp", files, output: [mixed(sources)] };
}

const numbered = (numbers: "nl" | "grep"): Filter => (selection) =>
  isWholeFile(selection) && !selection.numbers ? { ...selection, numbers } : undefined;

function cat(call: Call): Effect {
  const options = new Options(call.args);
  if (options.hasOnly(names(""))) {
    return { kind: "lookUp", output: sourcesOf(call, options.operands) };
  }
  return shows(call, options.operands, options.hasOnly(names("-n")) ? numbered("nl") : undefined);
}

const NL = { valued: names("-b -w -s -v -i -n -d -f -h -l") };

function nl(call: Call): Effect {
  const options = new Options(call.args, NL);
  const numbersAll = options.hasOnly(names("-b -w")) && options.values("-b").at(-1)?.text === "a";
  return shows(call, options.operands, numbersAll ? numbered("nl") : undefined);
}

const HEAD = { valued: names("-n -c --lines --bytes") };

function headOrTail(call: Call): Effect {
  const args = call.args.map((word, at) =>
    at === 0 && /^-\d+$/.test(word.text) ? literal(`-n${word.text.slice(1)}`) : word
  );
  const options = new Options(args, HEAD);
  const asked = options.values("-n --lines").at(-1)?.text ?? "10";
  if (!options.hasOnly(names("-n --lines")) || !/^\+?[1-9]\d{0,8}$/.test(asked)) {
    return shows(call, options.operands);
  }
  const count = Number(asked);
  return shows(call, options.operands, (selection) => {
    if (call.name === "head") return narrowed(selection, [{ from: 1, to: count }]);
    if (asked.startsWith("+")) return narrowed(selection, [{ from: count, to: Infinity }]);
    const isOneStretch = (selection.ranges?.length ?? 1) === 1;
    return selection.numbers || isOneStretch
      ? filtered(selection, `last ${count}`, count)
      : undefined;
  });
}

/** The lines that a script such as `1,20p;40,$p` prints; undefined if it does anything else. */
function rangesOf(script: string): Range[] | undefined {
  const commands = script.split(/[;\n]/).map((command) => command.trim()).filter(Boolean);
  if (commands.length > MOST_RANGES) return undefined;
  const ranges: Range[] = [];
  for (const command of commands) {
    const [, first, last] = /^([1-9]\d{0,8})(?:,(\+?\d{1,9}|\$))? ?p$/.exec(command) ?? [];
    if (first === undefined) return undefined;
    const from = Number(first);
    const to = last === "$" ? Infinity : Number(last ?? first) + (last?.startsWith("+") ? from : 0);
    ranges.push({ from, to: Math.max(from, to) });
  }
  ranges.sort((one, other) => one.from - other.from);
  const overlaps = ranges.some(({ from }, at) => from <= (ranges[at - 1]?.to ?? 0));
  return overlaps ? undefined : ranges;
}

const SED = {
  valued: names("-e -f -l --expression --file"),
  attached: names("-i -I"),
};
const SED_PRINTS_PLAINLY = names("-n --quiet --silent -e --expression -E -r");
/** The commands and flags `w FILE` and `e`. */
const SED_WRITES = /(?:^|[;{\n\d$/|])[ gp]{0,3}(?:[wW] +\S|e(?: |$))/;

function sed(call: Call): Effect {
  // BSD's `-i` takes the next word as the suffix for a backup.
  const isSuffix = ({ text }: Word, at: number) =>
    /^-[a-zA-Z]*i$/.test(call.args[at - 1]?.text ?? "") && /^(?:\.\w+)?$/.test(text);
  const options = new Options(call.args.filter((word, at) => !isSuffix(word, at)), SED);
  const hasScript = options.has("-e --expression -f --file");
  const scripts = hasScript ? options.values("-e --expression") : options.operands.slice(0, 1);
  const files = options.operands.slice(hasScript ? 0 : 1);
  const script = scripts.map(({ text }) => text).join("\n");
  const isUnknown = SED_WRITES.test(script) || options.has("-f --file");
  if (options.has("-i -I --in-place")) {
    return { kind: "quiet", output: [], files, isUnknown, ...inPlace(files, options) };
  }
  if (isUnknown) return UNKNOWN;
  const isPlain = options.has("-n --quiet --silent") && options.hasOnly(SED_PRINTS_PLAINLY);
  const ranges = isPlain ? rangesOf(script) : undefined;
  return shows(call, files, ranges && ((selection) => narrowed(selection, ranges)));
}

const SEARCH_VALUED = `-e -f -A -B -C -m --regexp --file --after-context --before-context --context
  --max-count --include --exclude --exclude-dir`;
const GREP = { valued: names(`${SEARCH_VALUED} -d -D`) };
const RIPGREP = {
  valued: names(`${SEARCH_VALUED} -g -t -T -r -M -j -E -d --glob --iglob --type --type-not --replace
    --max-columns --max-depth --max-filesize --color --sort --threads --encoding`),
};
/** With these, each line that is printed is a whole line of the file. */
const PRINTS_WHOLE_LINES = names(`-n -e -A -B -C -m -i -E -F -G -P -S -s -w -x -v -a -I -h -R -0 -1
  -2 -3 -4 -5 -6 -7 -8 -9 --line-number --regexp --after-context --before-context --context
  --max-count --ignore-case --fixed-strings --extended-regexp --smart-case --no-heading`);
const PRINTS_NO_LINES = "-l -L -c -q --files --files-with-matches --count --quiet";

function search(call: Call): Effect {
  const options = new Options(call.args, call.name === "rg" ? RIPGREP : GREP);
  const hasPattern = options.has("-e -f --regexp --file --files");
  const files = options.operands.slice(hasPattern ? 0 : 1);
  const mentioned = [...files, ...options.values("-f --file --include -g --glob")]
    .filter(({ text }) => !text.startsWith("!"));
  const searchesFolder = !files.every(({ text }) => looksLikeFile(text));
  const named = files.filter(({ text }) => looksLikeFile(text));
  if (options.has(PRINTS_NO_LINES) || (searchesFolder && named.length === 0)) {
    return { kind: "lookUp", files: mentioned, output: options.has("-q --quiet") ? [] : undefined };
  }
  // In a folder whose name starts with digits, a file's name would pass for a line's number.
  const isPlain = options.hasOnly(PRINTS_WHOLE_LINES) && !searchesFolder &&
    !/^\d+[:-]/.test(files[0]?.text ?? "");
  const label = call.args.filter((word) => word !== files[0]).map(({ text }) => text).join(" ");
  const filter: Filter = (selection) => {
    const lines = options.has("-n --line-number") ? numbered("grep")(selection) : selection;
    return lines?.numbers && { ...filtered(lines, `${call.name} ${label}`), most: Infinity };
  };
  return { ...shows(call, named, isPlain ? filter : undefined), files: mentioned };
}

const AWK = { valued: names("-F -v -f -i") };
const AWK_WRITES = /system ?\(|\| ?(?:"|getline)|>>|> ?["(]|print[^;{}]{0,200}>/;

function awk(call: Call): Effect {
  const options = new Options(call.args, AWK);
  const [program, ...files] = options.operands;
  if (options.has("-f") || AWK_WRITES.test(program?.text ?? "")) return UNKNOWN;
  if (options.has("-i")) return { kind: "noisy", changes: files };
  return shows(call, files.filter(({ text }) => !text.includes("=")));
}

/** A program that makes something else of the files among its operands, or of its input. */
function transforms(call: Call): Effect {
  const { operands } = new Options(call.args);
  return { ...shows(call, operands.filter(({ text }) => looksLikeFile(text))), files: call.args };
}

const SORT = { valued: names("-o --output -k -t -S -T") };

function sort(call: Call): Effect {
  const changes = new Options(call.args, SORT).values("-o --output");
  return changes.length > 0 ? { kind: "quiet", output: [], changes } : transforms(call);
}

/** A second operand is where the output goes. */
function transformsInto(call: Call): Effect {
  const operands = new Options(call.args).operands.filter(({ text }) => !/^\d+$/.test(text));
  return operands.length > 1 ? { kind: "noisy", mayChange: operands.slice(1) } : transforms(call);
}

function query(call: Call): Effect {
  const options = new Options(call.args);
  const files = options.operands.slice(1).filter(({ text }) =>
    !text.startsWith(".") || text.includes("/")
  );
  if (options.has("-i --inplace --in-place")) {
    return { kind: "noisy", mayChange: options.operands.slice(1) };
  }
  const printsSecrets = /^\$?env\b/i.test(options.operands[0]?.text ?? "");
  const shown = shows(call, files.filter(({ text }) => looksLikeFile(text)));
  return { ...shown, files: options.operands.slice(1), printsSecrets };
}

function find({ args }: Call): Effect {
  const paths = args.filter(({ text }) => !/^-[HLPE]$/.test(text));
  const end = paths.findIndex(({ text }) => /^[-(!]/.test(text));
  const roots = end === 0 ? [literal(".")] : paths.slice(0, end < 0 ? undefined : end);
  const isKnown = roots.every((root) => root.paths);
  const found = unknown("{}", isKnown ? roots.flatMap((root) => root.paths ?? []) : undefined);
  const runs: Word[][] = [];
  const mayChange = new Set<Word>();
  let command: Word[] | undefined;
  for (const [at, word] of args.entries()) {
    if (command && /^[;+]$/.test(word.text)) command = undefined;
    else if (command) command.push(word.text.includes("{}") ? { ...found, text: word.text } : word);
    else if (/^-(?:exec|ok)(?:dir)?$/.test(word.text)) runs.push(command = []);
    else if (word.text === "-delete") mayChange.add(found);
    else if (/^-(?:fprint|fls)/.test(word.text)) mayChange.add(args[at + 1] ?? ANY_FILE);
  }
  return { kind: "lookUp", runs, mayChange: [...mayChange] };
}

function fd({ args }: Call): Effect {
  const at = args.findIndex(({ text }) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(text));
  return { kind: "lookUp", runs: at < 0 ? [] : [[...args.slice(at + 1), ANY_FILE]] };
}

export const READERS = table<Program>({
  "cat": cat,
  "nl": nl,
  "head tail": headOrTail,
  "sed gsed": sed,
  "grep egrep fgrep rg": search,
  "awk gawk": awk,
  "sort": sort,
  "uniq xxd": transformsInto,
  "jq yq": query,
  "cut tr tac rev paste column fold comm diff od hexdump strings base64 bat less more": transforms,
  "find": find,
  "fd": fd,
});
