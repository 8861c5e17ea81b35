import type { Command } from "commander";
import { fishWord, shellWord } from "../../base/system/quote.ts";

/** A subcommand, as far as completion cares. */
interface Entry {
  name: string;
  help: string;
  flags: { flag: string; help: string; takesValue: boolean }[];
  choices: readonly string[];
}

/** A completion script, made from the same definitions that parse the command line. */
export function completionScript(shell: "bash" | "zsh" | "fish", cliff: Command): string {
  const entries = cliff.commands.map((command): Entry => ({
    name: command.name(),
    help: command.description(),
    flags: command.createHelp().visibleOptions(command).map((option) => ({
      flag: option.long ?? "",
      help: option.description.replace(/ \(.*/, ""),
      takesValue: option.required,
    })),
    choices: command.registeredArguments.flatMap(({ argChoices }) => argChoices ?? []),
  }));
  return { bash, zsh, fish }[shell](entries).join("\n");
}

function bash(entries: Entry[]): string[] {
  return [
    "_cliff() {",
    "  local current=${COMP_WORDS[COMP_CWORD]} words='' flags=''",
    '  if [ "$COMP_CWORD" = 1 ]; then',
    `    words='${entries.map(({ name }) => name).join(" ")}' flags='--help --version'`,
    '  elif [ "${COMP_WORDS[COMP_CWORD - 1]}" = -- ]; then',
    '    words=$(compgen -c -- "$current")',
    "  else",
    "    case ${COMP_WORDS[1]} in",
    ...entries.map(({ name, flags, choices }) => {
      const names = flags.map(({ flag }) => flag);
      return `      ${name}) words='${choices.join(" ")}' flags='${names.join(" ")}' ;;`;
    }),
    "    esac",
    "  fi",
    "  case $current in -*) words=$flags ;; esac",
    '  COMPREPLY=($(compgen -W "$words" -- "$current"))',
    "}",
    "complete -o default -F _cliff cliff",
  ];
}

function zsh(entries: Entry[]): string[] {
  const specs = ({ flags, choices }: Entry) => [
    ...flags.map(({ flag, help, takesValue }) =>
      `${flag}[${help.replace(/[[\]:]/g, "\\$&")}]${takesValue ? ":value:_files" : ""}`
    ),
    choices.length > 0 ? `:choice:(${choices.join(" ")})` : "*:argument:_files",
  ];
  const known = entries.map(({ name, help }) => shellWord(`${name}:${help}`));
  return [
    "#compdef cliff",
    "_cliff() {",
    "  if (( CURRENT == 2 )); then",
    `    local -a known=(${known.join(" ")})`,
    "    _describe command known",
    "    return",
    "  fi",
    "  shift words; (( CURRENT-- ))",
    "  case $words[1] in",
    ...entries.map((entry) =>
      `    ${entry.name}) _arguments -S ${specs(entry).map(shellWord).join(" ")} ;;`
    ),
    "  esac",
    "}",
    'if [[ $funcstack[1] == _cliff ]]; then _cliff "$@"; else compdef _cliff cliff; fi',
  ];
}

function fish(entries: Entry[]): string[] {
  return entries.flatMap(({ name, help, flags, choices }) => {
    const inside = `complete -c cliff -n '__fish_seen_subcommand_from ${name}'`;
    return [
      `complete -c cliff -f -n __fish_use_subcommand -a ${name} -d ${fishWord(help)}`,
      ...flags.map(({ flag, help, takesValue }) =>
        `${inside} -l ${flag.slice(2)}${takesValue ? " -r" : ""} -d ${fishWord(help)}`
      ),
      ...(choices.length > 0 ? [`${inside} -f -a '${choices.join(" ")}'`] : []),
    ];
  });
}
