// Formatters, and linters that can fix what they find. They may change the files that they are given.

import { ANY_FILE, LEAVES_FILES_ALONE, type Program, table, UNKNOWN } from "../effect.ts";
import { names, Options } from "../options.ts";
import { widened, type Word } from "../words.ts";
import { bySubcommand } from "./subcommands.ts";

interface Formatter {
  /** It writes only with one of these options. With none listed, it writes by default. */
  writesWith?: string;
  /** It only reports with one of these. */
  checksWith?: string;
  valued?: string;
}

const CHECKS = "--check --diff --dry-run --check-only";
const VALUED = `--config -c --ignore-path --ignore-pattern --exclude --ext --plugin --parser --rule
  --log-level --max-warnings --format --select --ignore --line-length --target-version --edition`;

export function formatter({ writesWith, checksWith = CHECKS, valued = "" }: Formatter): Program {
  const syntax = { valued: names(`${VALUED} ${valued}`), hasWholeWords: true };
  return ({ args }) => {
    const options = new Options(args, syntax);
    const writes = writesWith ? options.has(writesWith) : !options.has(checksWith);
    if (!writes) return LEAVES_FILES_ALONE;
    // A bare word after an option that is not listed may be its value, and not a folder.
    const mayBeValue = (word: Word, at: number) =>
      !/[./]/.test(word.text) && args[at - 1]?.text.startsWith("-") &&
      !writesWith?.split(" ").includes(args[at - 1]?.text ?? "");
    const values = new Set(args.filter(mayBeValue));
    const hasPaths = options.operands.some((word) => !values.has(word));
    return { kind: "noisy", mayChange: hasPaths ? options.operands.map(widened) : [ANY_FILE] };
  };
}

/** One that works on the whole project, whatever its operands are. */
export function wholeProject(row: Formatter): Program {
  const program = formatter(row);
  return (call) => {
    const effect = program(call);
    return effect.mayChange ? { ...effect, mayChange: [ANY_FILE] } : effect;
  };
}

const fixes = formatter({ writesWith: "--fix --fix-only" });
const formats = formatter({});
const biome = formatter({ writesWith: "--write --fix --apply --apply-unsafe" });

export const FORMATTERS = table<Program>({
  "prettier": formatter({ writesWith: "--write -w" }),
  "eslint oxlint stylelint markdownlint markdownlint-cli2 standard": fixes,
  "biome": bySubcommand({ "check format lint": biome }, LEAVES_FILES_ALONE),
  "gofmt goimports gofumpt shfmt": formatter({ writesWith: "-w", valued: "-local -r -i" }),
  "golangci-lint": bySubcommand(
    { "run": wholeProject({ writesWith: "--fix" }), "fmt": formats },
    LEAVES_FILES_ALONE,
  ),
  "black isort oxfmt stylua": formatter({ valued: "-l" }),
  "ruff": (call) =>
    call.args[0]?.text === "format"
      ? formats({ ...call, args: call.args.slice(1) })
      : fixes({ ...call, args: call.args.slice(call.args[0]?.text === "check" ? 1 : 0) }),
  "clang-format autopep8 yapf autoflake": formatter({ writesWith: "-i --in-place" }),
  "rubocop": formatter({ writesWith: "-a -A --autocorrect --autocorrect-all" }),
  "codespell typos": formatter({ writesWith: "-w --write-changes" }),
  // rustfmt follows a file's modules into other files.
  "rustfmt pre-commit prek lefthook lint-staged swiftformat": wholeProject({}),
  "dprint terraform tofu zig dart": (call) =>
    /^(?:fmt|format|fix)$/.test(call.args[0]?.text ?? "") ? wholeProject({})(call) : UNKNOWN,
});
