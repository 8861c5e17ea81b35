// Programs that print no file's text, and leave files as they are.

import { type Call, type Effect, LEAVES_FILES_ALONE, LOOKS_UP } from "../effect.ts";
import { MAY_CHANGE_ANY, type Program, table } from "../effect.ts";
import { expandsSecret } from "../secrets.ts";
import type { Word } from "../words.ts";

const ESCAPES: Record<string, string> = { "\\n": "\n", "\\t": "\t", "\\\\": "\\", "%%": "%" };

function prints(text: string | undefined, args: readonly Word[]): Effect {
  const isKnown = text !== undefined && args.every((word) => word.is === "literal");
  return {
    kind: "lookUp",
    output: isKnown ? [{ is: "text", text }] : undefined,
    files: [],
    printsSecrets: args.some(expandsSecret),
  };
}

function echo({ args }: Call): Effect {
  const text = args.map((word) => word.text).join(" ");
  // Shells disagree about options and backslashes, and `~` has not been expanded.
  const isPlain = !/^-(?:[neE]+)?(?: |$)|\\|(?:^| )~/.test(text);
  return prints(isPlain ? `${text}\n` : undefined, args);
}

/** What `printf` prints, if its format has only `%s` and the commonest escapes. */
function formatted(format: string, values: string[]): string | undefined {
  const tokens = format.split(/([\\%].?)/s);
  const isSpecial = (index: number) => index % 2 === 1;
  if (tokens.some((token, at) => isSpecial(at) && token !== "%s" && !ESCAPES[token])) return;
  // The format is used again until the values run out.
  const rounds = Math.max(
    1,
    Math.ceil(values.length / (format.split("%s").length - 1 || Infinity)),
  );
  if (rounds > 1 && format.length > 100) return undefined;
  let next = 0;
  const fill = (token: string, at: number) => {
    if (!isSpecial(at)) return token;
    return token === "%s" ? values[next++] ?? "" : ESCAPES[token];
  };
  const text = Array.from({ length: rounds }, () => tokens.map(fill).join("")).join("");
  return next >= values.length ? text : undefined;
}

function printf({ args }: Call): Effect {
  const texts = args.map((word) => word.text);
  const [format = "-", ...values] = texts[0] === "--" ? texts.slice(1) : texts;
  const isOption = format.startsWith("-") && texts[0] !== "--";
  const isPlain = !isOption && !texts.some((text) => text.startsWith("~"));
  return prints(isPlain ? formatted(format, values) : undefined, args);
}

/** With no name after them, these print every variable. */
function declares({ name, args }: Call): Effect {
  const lists = name === "set" ? args.length === 0 : args.every(({ text }) => /^-[px]/.test(text));
  if (lists) return { kind: "lookUp", printsSecrets: true };
  const traces = name === "set" && args.some(({ text }) => /^-\w*[xv]|^xtrace$/.test(text));
  return { kind: traces ? "noisy" : "lookUp", output: [], files: [] };
}

export function runsTests({ args }: Call): Effect {
  const updates = args.some(({ text }) => /^(?:-u|--?update.*|--snapshot-update)$/.test(text));
  return updates ? MAY_CHANGE_ANY : LEAVES_FILES_ALONE;
}

export const HARMLESS = table<Program>({
  "echo": echo,
  "printf": printf,
  "export declare typeset local readonly set": declares,
  "env printenv": () => ({ kind: "lookUp", printsSecrets: true }),
  "cd true false : test [ sleep unset read shift exit return break continue": () => ({
    kind: "lookUp",
    output: [],
  }),
  "ls tree pwd wc stat file du df which type command whereis realpath readlink basename dirname":
    () => LOOKS_UP,
  "date whoami id uname hostname nproc ps pgrep lsof ss netstat seq expr pushd popd": () =>
    LOOKS_UP,
  "cmp md5 md5sum shasum sha1sum sha256sum cksum": () => LOOKS_UP,
  "mkdir rmdir touch chmod chown": ({ args }) =>
    args.some(({ text }) => /^-\w*[vc]|^--(?:verbose|changes)/.test(text))
      ? LEAVES_FILES_ALONE
      : { kind: "quiet", output: [] },
  "mktemp": () => ({ kind: "quiet" }),
  "kill pkill killall wait jobs disown open ping dig nc": () => LEAVES_FILES_ALONE,
  "mypy pyright flake8 pylint shellcheck staticcheck actionlint hadolint yamllint": () =>
    LEAVES_FILES_ALONE,
  "tsc tsgo vue-tsc": () => LEAVES_FILES_ALONE,
  "pytest unittest jest vitest mocha ava playwright rspec phpunit ctest gotestsum": runsTests,
  // The caller reads the patch.
  "apply_patch applypatch": () => ({ kind: "noisy", files: [] }),
});
