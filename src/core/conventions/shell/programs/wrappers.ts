// Programs that run another command.

import { ANY_FILE, table } from "../effect.ts";
import { names, Options } from "../options.ts";
import { literal, unknown, type Word } from "../words.ts";

export interface Wrapped {
  /** A script, or one program with its arguments. */
  command: string | readonly Word[];
  /** Where it runs, if not in the wrapper's folder. */
  folder?: Word;
  /** The wrapper prints things of its own, or rewrites the command's output. */
  isNoisy?: boolean;
  /** It runs any number of times. */
  repeats?: boolean;
  /** A `cd` in it lasts. */
  sharesShell?: boolean;
  /** The wrapper's own arguments. */
  files?: readonly Word[];
}

/** `input` is the text of its standard input, if that is known. */
type Wrapper = (args: readonly Word[], input?: string) => Wrapped | undefined;

interface Prefix extends Pick<Wrapped, "isNoisy" | "sharesShell"> {
  valued?: string;
  /** Options that name the folder to run in. */
  enters?: string;
  /** How many operands come before the command. */
  skips?: number;
}

/** A wrapper whose operands are the command. */
function prefix({ valued = "", enters = "", skips = 0, ...traits }: Prefix): Wrapper {
  const syntax = { valued: names(`${valued} ${enters}`), stopsAtOperand: true };
  return (args) => {
    const options = new Options(args, syntax);
    const operands = options.operands.slice(skips);
    const start = operands.findIndex(({ text }) => !/^\w+=/.test(text));
    if (start < 0) return undefined;
    const command = operands.slice(start);
    const files = args.slice(0, args.length - command.length);
    return { ...traits, command, files, folder: options.values(enters).at(-1) };
  };
}

const SHELL = { valued: names("-o -O --rcfile"), stopsAtOperand: true };

const shell: Wrapper = (args, input) => {
  const options = new Options(args, SHELL);
  const [script] = options.operands;
  if (options.has("-n")) return { command: [literal("true")] };
  const isNoisy = options.has("-x -v -i");
  if (!options.has("-c")) return !script && input ? { command: input, isNoisy } : undefined;
  if (!script) return undefined;
  // What `find` and `xargs` put in place of `{}` may be any file. An expansion stays as it was
  // written, and is unknown inside as well, but it may have held more commands.
  const command = script.is === "literal" ? script.text : script.text.replaceAll("{}", "$FOUND");
  return { command, isNoisy, repeats: script.is !== "literal" };
};

const XARGS = { valued: names("-I -n -P -L -d -s -E -a -J"), stopsAtOperand: true };

const xargs: Wrapper = (args) => {
  const options = new Options(args, XARGS);
  const mark = options.values("-I -J").at(-1)?.text ?? "{}";
  const words = options.operands.map((word) =>
    word.text.includes(mark) ? unknown(word.text.split(mark).join("{}")) : word
  );
  const command = words.length > 0 ? words : [literal("echo")];
  return { command: options.has("-I -J") ? command : [...command, ANY_FILE], repeats: true };
};

const gitOptions = prefix({ valued: "-c --git-dir --work-tree", enters: "-C" });

/** Takes git's own options off, so that its subcommand comes first. */
const git: Wrapper = (args) => {
  const wrapped = args[0]?.text.startsWith("-") ? gitOptions(args) : undefined;
  if (!wrapped || typeof wrapped.command === "string") return undefined;
  const own = wrapped.files?.map(({ text }) => text) ?? [];
  const isElsewhere = own.some((text) => text.startsWith("--work-tree")) ||
    own.indexOf("-C") !== own.lastIndexOf("-C");
  const folder = isElsewhere ? ANY_FILE : wrapped.folder;
  return { command: [literal("git"), ...wrapped.command], folder };
};

const fetchesAndRuns = prefix({
  valued: "-p --package --from --with --python --project --group --extra --env-file",
  enters: "--directory",
  isNoisy: true,
});

/** `npx prettier@3` runs `prettier`. */
const runsPackage: Wrapper = (args) => {
  const wrapped = fetchesAndRuns(args);
  if (!wrapped || typeof wrapped.command === "string") return undefined;
  const command = wrapped.command.map((word, at) =>
    at === 0 ? literal(word.text.replace(/(?<=\w)@[\w.^~-]{1,40}$/, "")) : word
  );
  return { ...wrapped, command };
};

const WORKSPACE = {
  valued: names("-C --dir --cwd --prefix -F --filter --workspace"),
  stopsAtOperand: true,
};
/** Package managers run an installed program whose name is not that of a script. */
const INSTALLED = names("prettier eslint biome oxlint stylelint tsc vitest jest playwright");

function runsAfter(subcommands: string): Wrapper {
  const runs = names(subcommands);
  return (args) => {
    const options = new Options(args, WORKSPACE);
    const [first, ...rest] = options.operands;
    const isInstalled = INSTALLED.has(first?.text ?? "") && rest.length > 0;
    if (!isInstalled && !runs.has(first?.text ?? "")) return undefined;
    const wrapped = runsPackage(isInstalled ? options.operands : rest);
    const folder = options.has("-F --filter --workspace -r --recursive")
      ? ANY_FILE
      : options.values("-C --dir --cwd --prefix").at(-1);
    return wrapped && { ...wrapped, folder: folder ?? wrapped.folder };
  };
}

const builtin = prefix({ sharesShell: true });
const noisily = prefix({ isNoisy: true });

const WRAPPERS = table<Wrapper>({
  "bash sh zsh dash": shell,
  "eval": (args) => ({
    command: args.map(({ text }) => text).join(" "),
    sharesShell: true,
    repeats: args.some((word) => word.is !== "literal"),
  }),
  "command builtin": (args) => /^-[vV]$/.test(args[0]?.text ?? "") ? undefined : builtin(args),
  "env": prefix({ valued: "-u --unset", enters: "-C --chdir" }),
  "sudo doas": prefix({ valued: "-u -g", enters: "-D" }),
  "exec nice stdbuf": prefix({ valued: "-n -a -i -o -e" }),
  "timeout gtimeout": prefix({ valued: "-s -k --signal --kill-after", skips: 1 }),
  "time nohup setsid caffeinate xvfb-run cross-env": prefix({ valued: "-f -o", isNoisy: true }),
  "rtk": (args) => noisily(args[0]?.text === "proxy" ? args.slice(1) : args),
  "xargs": xargs,
  "git": git,
  "npx bunx pnpx uvx": runsPackage,
  "npm pnpm yarn bun bundle": runsAfter("exec dlx x"),
  "uv poetry pdm pipenv pipx hatch": runsAfter("run"),
  "python python3": (args) => args[0]?.text === "-m" ? noisily(args.slice(1)) : undefined,
  "mise": (args) => {
    const dashes = args.findIndex(({ text }) => text === "--");
    const runs = /^(?:exec|x)$/.test(args[0]?.text ?? "") && dashes > 0;
    return runs ? noisily(args.slice(dashes + 1)) : undefined;
  },
});

/** The command that a program runs; undefined if it is not a wrapper, or wraps nothing here. */
export function unwrap(name: string, args: readonly Word[], input?: string): Wrapped | undefined {
  return WRAPPERS.get(name)?.(args, input);
}
