// The settings table as command-line options.

import { type Command, Option } from "commander";
import { printable } from "../../base/terminal/printable.ts";
import { declareModelsIn, fileLayers, userFilePath } from "../../core/settings/files.ts";
import {
  type Chosen,
  chosenIn,
  commandLayers,
  doubtsAbout,
  type Layer,
  sourceIn,
} from "../../core/settings/layers.ts";
import { projectChanges, withProjectVetted } from "../../core/settings/project.ts";
import type { Flags } from "../../core/settings/resolve.ts";
import {
  defaultInWords,
  fileKey,
  type Setting,
  SETTING_LIST,
  type SettingKey,
  upstreamKey,
  variableFor,
} from "../../core/settings/table.ts";
import { instanceName, parseValue, type ValueType } from "../../core/settings/values.ts";
import { PLATFORM_NAMES } from "../../core/upstreams/providers.ts";

const HEADINGS = {
  rule: "Compaction:",
  proxy: "Proxy:",
  listen: "Proxy:",
  run: "Agent:",
  cap: "Spending:",
};

/** The settings that few people need, under headings that come after all the others. */
const RARE: Record<string, SettingKey[]> = {
  "Advanced compaction:": [
    "keepRecent",
    "thoughtMaxChars",
    "thinkingMaxChars",
    "keepThinking",
    "resultMaxChars",
    "cmdMaxChars",
    "humanMaxChars",
    "carryMaxChars",
    "standingMaxChars",
    "keepResults",
    "calibrate",
    "preset",
    "strict",
  ],
  "Other providers:": PLATFORM_NAMES.map(upstreamKey),
  "Advanced proxy:": ["store", "maxBody", "allowHosts", "debugDir"],
};

/** The commands that work in one project, and so read its file. */
const PROJECT_COMMANDS = ["run", "best-of", "trial", "config"];

type Wanted = Setting<unknown>["group"] | SettingKey;

const filesRead = new WeakMap<Command, Layer[]>();

/** Adds the settings named, by group or by key, to a command, which then reads the files too. */
export function withSettings(command: Command, ...wanted: Wanted[]): Command {
  return withFlags(command, ...wanted).hook("preAction", () => readFilesFor(command));
}

/** The same with every group. */
export function withEverySetting(command: Command): Command {
  return withSettings(command, ...SETTING_LIST.map(([, { group }]) => group));
}

/** Reads the settings files, so that `chosenFor` has them. */
export async function readFilesFor(command: Command): Promise<void> {
  const files = await fileLayers(
    PROJECT_COMMANDS.includes(command.name()) ? Deno.cwd() : undefined,
  );
  filesRead.set(command, files);
  await declareModelsIn(files);
}

/** Adds only the flags, for a command that deals with a broken file itself. */
export function withFlags(command: Command, ...wanted: Wanted[]): Command {
  const settings = SETTING_LIST
    .filter(([key, { group }]) => wanted.includes(group) || wanted.includes(key));
  const headings = Object.keys(RARE);
  const rarity = (key: SettingKey) => Object.values(RARE).findIndex((keys) => keys.includes(key));
  // commander prints the headings in the order of their first options.
  for (const [key, setting] of settings.toSorted(([a], [b]) => rarity(a) - rarity(b))) {
    if (!setting.flag) continue;
    const option = new Option(setting.flag, helpFor(setting));
    // commander would give a --no-… flag a value even when it is absent.
    option.negate = false;
    const heading = headings[rarity(key)] ?? HEADINGS[setting.group];
    command.addOption(wanted.includes(key) ? option : option.helpGroup(heading));
  }
  const variables = settings.filter(([, { flag }]) => !flag)
    .map(([, setting]) => `  ${setting.help} (${defaultOf(setting)}; ${setting.variable})`);
  if (variables.length > 0) {
    command.addHelpText("after", `\nVariables only:\n${variables.join("\n")}`);
  }
  return command;
}

/** The text that the user gave for each setting's flag. */
export function flagsOf(command: Command): Flags {
  const flags: Flags = {};
  for (const [key, { flag }] of SETTING_LIST) {
    const option = command.options.find((option) => option.flags === flag);
    if (option) flags[key] = command.getOptionValue(option.attributeName());
  }
  return flags;
}

/** A command's flags, variables and files. It warns of doubtful values, if the command uses them. */
export function layersFor(command: Command, flags = flagsOf(command)): Layer[] {
  const files = filesRead.get(command) ?? [];
  const layers = withProjectVetted([...commandLayers(flags, Deno.env.toObject()), ...files]);
  for (const { text, cure } of "threshold" in flags ? doubtsAbout(layers) : []) {
    console.error(printable(`cliff: warning: ${text}; ${cure}`));
  }
  return layers;
}

/** The settings that were chosen by flag, variable or file. It says what a project's file changes. */
export function chosenFor(command: Command, flags?: Flags): Chosen {
  const layers = layersFor(command, flags);
  const changes = projectChanges(layers);
  if (changes) console.error(printable(`cliff: ${changes}`));
  return { ...chosenIn(layers), isPortUsual: sourceIn(layers, "port") === userFilePath() };
}

/** For a proxy that stays up, whose user may think that a cap covers it. */
export function warnOfUnusedCaps(command: Command): void {
  const files = filesRead.get(command) ?? [];
  for (const [key, { group, variable = "" }] of SETTING_LIST) {
    if (group !== "cap") continue;
    const inFile = sourceIn(files, key);
    const source = Deno.env.get(variable)?.trim()
      ? variable
      : inFile && `${fileKey(key)} in ${inFile}`;
    if (!source) continue;
    const warning = `${source} does not apply to this proxy; for a cap, use \`cliff run\``;
    console.error(printable(`cliff: warning: ${warning}`));
  }
}

/** A parser for one of a command's own options or arguments. */
export function parsedAs<T>(type: ValueType<T>, name: string): (text: string) => T {
  return (text) => parseValue(type, text, name);
}

/** `--name`, for the commands that act on one background proxy. */
export function nameOption(): Option {
  return new Option("--name <name>", "a named service, beside the usual one")
    .argParser(parsedAs(instanceName, "--name"));
}

/** Help text that shows some uses of a command. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

function helpFor(setting: Setting<unknown>): string {
  const isSwitch = typeof setting.default === "boolean";
  const notes = [isSwitch ? "" : defaultOf(setting), variableFor(setting)].filter(Boolean);
  return notes.length > 0 ? `${setting.help} (${notes.join("; ")})` : setting.help;
}

function defaultOf(setting: Setting<unknown>): string {
  const value = defaultInWords(setting);
  return value && `default: ${value}`;
}
