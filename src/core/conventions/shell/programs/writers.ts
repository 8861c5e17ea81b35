// Programs that write, move or delete the files that they are given.

import { posix } from "node:path";
import { type Call, type Effect, LEAVES_FILES_ALONE, MAY_CHANGE_ANY } from "../effect.ts";
import { type Program, REWRITES_TREE, table, UNKNOWN } from "../effect.ts";
import { names, Options, restOf } from "../options.ts";
import { looksLikeFile } from "../path_words.ts";
import { literal, unknown, type Word } from "../words.ts";

const MAY_SKIP = "-n -i -u --no-clobber --interactive --update";

/** These print nothing unless they are asked to. */
function quietly(options: Options, effect: Partial<Effect>): Effect {
  const talks = options.has("-v --verbose -i --interactive");
  return { kind: talks ? "noisy" : "quiet", output: [], ...effect };
}

/** What `-i` changes: the files, and their backups if it has a suffix. */
export function inPlace(files: readonly Word[], options: Options): Partial<Effect> {
  const suffix = options.values("-i --in-place").at(-1)?.text.slice(0, 20);
  const backupOf = ({ text, paths }: Word) => unknown(text, paths?.map((path) => path + suffix));
  return { changes: files, mayChange: suffix ? files.map(backupOf) : [] };
}

const TRANSFER = { valued: names("-t --target-directory -S --suffix") };
const INSTALL = { valued: names("-t --target-directory -m --mode -o -g") };

/** Each source with its destination, which may be the folder that it goes into. */
function transfersOf(options: Options): { from: Word; to: Word }[] {
  const [folder] = options.values("-t --target-directory");
  const sources = folder ? options.operands : options.operands.slice(0, -1);
  const target = folder ?? options.operands.at(-1);
  if (!target) return [];
  const isFolder = folder || sources.length > 1 || /(?:^|\/)\.{0,2}$/.test(target.text);
  return sources.map((from) => {
    if (!isFolder || target.is !== "literal") return { from, to: target };
    const to = posix.join(target.text, posix.basename(from.text));
    // `cp -r a/ b/` copies what is in `a` on some systems, and `a` itself on others.
    if (from.is === "unknown" || /\/\.?$/.test(from.text)) {
      return { from, to: unknown(to, target.paths) };
    }
    return { from, to: { text: to, is: from.is, paths: [to] } };
  });
}

export function move({ args }: Call): Effect {
  const options = new Options(args, TRANSFER);
  const moves = transfersOf(options);
  // `xargs mv` and `mv $FILES` hide both ends in one word.
  if (moves.length === 0) return quietly(options, { mayChange: options.operands });
  if (!options.has(`${MAY_SKIP} -k --dry-run`)) return quietly(options, { moves });
  return quietly(options, { mayChange: moves.flatMap(({ from, to }) => [from, to]) });
}

function copy({ name, args }: Call): Effect {
  const options = new Options(args, name === "install" ? INSTALL : TRANSFER);
  const transfers = transfersOf(options);
  const [only] = options.operands;
  if (only && transfers.length === 0) {
    const link = only.is === "literal" ? literal(posix.basename(only.text)) : only;
    return quietly(options, { mayChange: [link] });
  }
  // A target that may be a folder keeps the other files that are in it.
  const isCertain = ({ to }: { to: Word }) => looksLikeFile(to.text) && !options.has(MAY_SKIP);
  return quietly(options, {
    changes: transfers.filter(isCertain).map(({ to }) => to),
    mayChange: transfers.filter((each) => !isCertain(each)).map(({ to }) => to),
  });
}

const RSYNC = { valued: names("-e -f --exclude --include --filter --exclude-from --files-from") };

function rsync({ args }: Call): Effect {
  const options = new Options(args, RSYNC);
  if (options.has("-n --dry-run")) return LEAVES_FILES_ALONE;
  const targets = options.operands.slice(options.has("--remove-source-files") ? 0 : -1);
  const isFile = targets.every(({ text }) => looksLikeFile(text));
  return isFile ? { kind: "noisy", changes: targets } : { kind: "noisy", mayChange: targets };
}

const SCRIPTING = { valued: names("-e -E"), attached: names("-i -I -M -m -F -x -C -r") };

function perlOrRuby({ args }: Call): Effect {
  const options = new Options(args, SCRIPTING);
  if (!options.has("-i")) return UNKNOWN;
  return {
    kind: "noisy",
    ...inPlace(options.operands.slice(options.has("-e -E") ? 0 : 1), options),
  };
}

function tee({ args, input }: Call): Effect {
  const options = new Options(args);
  const tees = { files: options.operands, appends: options.has("-a --append") };
  const repeatsItself = options.operands.some(({ text }) => /^\/dev\/(?!null)/.test(text));
  return { kind: repeatsItself ? "noisy" : "quiet", output: input, tees };
}

function changesOperands(valued: string): Program {
  const syntax = { valued: names(valued) };
  return ({ args }) => {
    const options = new Options(args, syntax);
    return quietly(options, { changes: options.operands });
  };
}

function dd({ args }: Call): Effect {
  const outputs = args.filter(({ text }) => text.startsWith("of="));
  return { kind: "noisy", changes: outputs.map((word) => restOf(word, "of=".length)) };
}

const PATCH = { valued: names("-p -i -d -o -r -F -z --input --directory --output --strip") };

function patch({ args }: Call): Effect {
  const options = new Options(args, PATCH);
  if (options.has("--dry-run --check")) return LEAVES_FILES_ALONE;
  const [file] = options.operands;
  if (!file || options.has("-d --directory")) return REWRITES_TREE;
  return { kind: "noisy", changes: [options.values("-o --output")[0] ?? file] };
}

const CURL = { valued: names("-o --output -D --dump-header -c --cookie-jar -H -d -X -u -w -A -F") };

function curl({ args }: Call): Effect {
  const options = new Options(args, CURL);
  const files = options.values("-o --output -D --dump-header -c --cookie-jar");
  const urls = options.has("-O --remote-name") ? options.operands : [];
  const downloads = urls.map(({ text }) => literal(posix.basename(text)));
  return { kind: "noisy", mayChange: [...files, ...downloads].filter(({ text }) => text !== "-") };
}

function unpacks({ name, args }: Call): Effect {
  const options = new Options(args, { valued: names("-C --directory -d") });
  const extracts = name === "unzip"
    ? !options.has("-l -p -t")
    : options.has("-x --extract") || /^[a-z]{0,5}x[a-z]{0,5}$/.test(args[0]?.text ?? "");
  if (!extracts) return UNKNOWN;
  const folders = options.values("-C --directory -d");
  return folders.length > 0 ? { kind: "noisy", mayChange: folders } : MAY_CHANGE_ANY;
}

export const WRITERS = table<Program>({
  "rm unlink trash": changesOperands(""),
  "truncate": changesOperands("-s --size -r --reference"),
  "sponge": changesOperands(""),
  "mv": move,
  "cp install ln": copy,
  "rsync scp": rsync,
  "perl ruby": perlOrRuby,
  "tee": tee,
  "dd": dd,
  "patch": patch,
  "curl": curl,
  "tar unzip": unpacks,
});
