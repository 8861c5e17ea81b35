// A trial's tasks: the lines of `--tasks`, or else the one that the command line holds.

import { causeOf, UsageError } from "../../base/system/errors.ts";
import { encode } from "../../base/system/utf8.ts";
import { printable } from "../../base/terminal/printable.ts";

/** One task. What it leaves out comes from the flags, and from the user's files as they are. */
export interface TrialTask {
  name: string;
  /** Where it was written, for errors. */
  source: string;
  prompt?: string;
  check?: string;
  setup?: string;
  commit?: string;
}

const PLACEHOLDER = "{prompt}";
const KEYS = ["prompt", "name", "check", "setup", "commit"];
/** Linux refuses a longer argument. */
const LONGEST_ARGUMENT_BYTES = 128 * 1024 - 1;

/** The tasks in `file`, or without one the command itself. Throws for the first mistake. */
export function tasksFor(command: readonly string[], file: string | undefined): TrialTask[] {
  const takesPrompt = command.some((word) => word.includes(PLACEHOLDER));
  if (file === undefined) {
    if (takesPrompt) throw new UsageError(`the command has ${PLACEHOLDER}, which needs --tasks`);
    return [{ name: "the task", source: "the command" }];
  }
  if (!takesPrompt) {
    throw new UsageError(
      `--tasks needs ${PLACEHOLDER} in the command, as in: claude -p ${PLACEHOLDER}`,
    );
  }
  const tasks = new Map<string, TrialTask>();
  for (const [index, line] of textIn(file).split(/\r\n?|\n/).entries()) {
    if (!line.trim()) continue;
    const source = `${file}, line ${index + 1}`;
    const task = { name: `line ${index + 1}`, source, ...fieldsIn(line, source) };
    const twin = tasks.get(task.name);
    if (twin) throw mistake(source, `the name "${task.name}" is already taken by ${twin.source}`);
    if (commandFor(command, task).some((word) => encode(word).length > LONGEST_ARGUMENT_BYTES)) {
      throw mistake(source, "the prompt is too long for an argument; have it name a file instead");
    }
    tasks.set(task.name, task);
  }
  if (tasks.size === 0) throw mistake(file, "it holds no task");
  return [...tasks.values()];
}

/** The command with a task's prompt in place. Nothing in the prompt has any meaning here. */
export function commandFor(command: readonly string[], { prompt = "" }: TrialTask): string[] {
  return command.map((word) => word.split(PLACEHOLDER).join(prompt));
}

/** A warning if the agent may take a task's prompt for one of its own flags. */
export function dashWarning(command: readonly string[], task: TrialTask): string | undefined {
  const first = command.find((word) => word === "--" || word.startsWith(PLACEHOLDER));
  if (!task.prompt?.startsWith("-") || first === undefined || first === "--") return undefined;
  return `${task.source}: the prompt starts with a dash, so the agent may take it for a flag; ` +
    `end the command with -- ${PLACEHOLDER}`;
}

function textIn(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Deno.readFileSync(file));
  } catch (error) {
    const cause = error instanceof TypeError ? "it is not UTF-8 text" : causeOf(error);
    throw new UsageError(`cannot read ${file}: ${cause}`);
  }
}

function fieldsIn(line: string, source: string): Partial<TrialTask> {
  const expected = `expected one JSON object on each line, such as {"prompt": "fix the test"}`;
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch (error) {
    throw mistake(source, `${causeOf(error).replace(/ \(line \d+.*/, "")}; ${expected}`);
  }
  if (typeof value !== "object" || !value || Array.isArray(value)) throw mistake(source, expected);

  const fields: Record<string, string> = {};
  for (const [key, text] of Object.entries(value)) {
    if (!KEYS.includes(key)) {
      throw mistake(source, `unknown key "${printable(key, 60)}"; expected ${KEYS.join(", ")}`);
    }
    if (text === null) continue;
    if (typeof text !== "string") throw mistake(source, `"${key}" must be a string`);
    if (!text.trim()) throw mistake(source, `"${key}" is empty`);
    if (text.includes("\0")) throw mistake(source, `"${key}" holds a NUL, which no command can`);
    fields[key] = text;
  }
  if (!fields.prompt) throw mistake(source, `it has no "prompt"`);
  return fields;
}

function mistake(source: string, what: string): UsageError {
  return new UsageError(printable(`${source}: ${what}`));
}
