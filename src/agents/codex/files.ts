// What Codex's shells and scripts do to files. It has no tool that reads one.

import { gathered, type JsonObject, object, parseEmbedded, string } from "../../base/wire/json.ts";
import { isCredentialFile } from "../../core/compaction/files/credentials.ts";
import type { FileCall } from "../../core/conventions/contract.ts";
import {
  afterEdit,
  hasChanged,
  mayWrite,
  type Verdict,
} from "../../core/conventions/file_calls.ts";
import {
  appliesPatch,
  type Patch,
  patchedFiles,
  readPatch,
  verdictOnPatch,
  within,
} from "../../core/conventions/patch.ts";
import {
  hasComplaint,
  ranByUser,
  runsCommand,
  type ShellFormat,
  type ShellOutput,
} from "../../core/conventions/shell_calls.ts";
import { entered, file, inside, type Meaning } from "../../core/conventions/vocabulary.ts";
import { readScript, type Script, type ScriptCall } from "./script.ts";

const NOT_RUN =
  /^(?:failed to parse function arguments|(?:exec command |patch )?rejected by user|approval policy is|[^\n]{0,2000}\bRejected\(")/;
const STOPPED =
  /^(?:aborted|\w{1,20} failed\b|execution error|failed in sandbox|command timed out)/;
const HEADER =
  /^(?:Exit code: (-?\d+)\nWall time: .{1,40}\n(?:Total output lines: \d+\n)?|Wall time: .{1,40}\nProcess (?:exited with code (-?\d+)|running .{1,40})\n(?:Original token count: \d+\n)?)Output:\n?/m;
const CUT =
  /^(?:Warning: truncated output|Total output lines: \d)|…\d+ (?:tokens|chars) truncated…|\n\[\.\.\. (?:omitted \d+ of|output truncated)/;
const SCRIPT_HEADER = /^Script (completed|failed)\n(?:Wall time .{1,40}\n)?(?:Output:\n\n?)?/;
const PATCH_REFUSED = /apply_patch verification failed|patch rejected|invalid patch:/;
/** The one form of command that Codex does not run, but applies itself. */
const PATCH_COMMAND =
  /^\s{0,9}(?:cd ["']?([^\s"'$`;&|]{1,500})["']? && )?apply_?patch <<-? ?["']?(\w{1,40})["']?\n(?=\*\*\* Begin Patch)/;
const LEAVES_FILES_ALONE =
  /^(?:\w{1,40}__)?(?:update_plan|(?:create|update|get)_goal|view_image|(?:list|read)_mcp_\w+|wait_agent|list_agents)$/;
/** Each step of a script reads the whole result, so only so many are read one by one. */
const MOST_STEPS = 16;

/** `exec_command` and the older shell tools, called directly. */
export function shell(input: JsonObject): FileCall {
  return command(input, shellOutput, verdictOnCommand);
}

function shellOutput(text: string): ShellOutput {
  if (text.startsWith('{"output":')) {
    const { output, metadata } = object(parseEmbedded(text));
    return ended(object(metadata).exit_code === 0, string(output));
  }
  const header = /^(?:Exit code|Command|Chunk ID|Wall time): /.test(text) && HEADER.exec(text);
  if (header) {
    return ended((header[1] ?? header[2]) === "0", text.slice(header.index + header[0].length));
  }
  if (NOT_RUN.test(text)) return { status: "refused" };
  return STOPPED.test(text) ? { status: "failed" } : { status: "unknown", printed: uncut(text) };
}

function ended(hasSucceeded: boolean, printed: string): ShellOutput {
  return { status: hasSucceeded ? "succeeded" : "failed", printed: uncut(printed) };
}

function uncut(printed: string): string | undefined {
  return CUT.test(printed) ? undefined : printed;
}

function verdictOnCommand(text: string): Verdict {
  const { status, printed = "" } = shellOutput(text);
  return status === "failed" || status === "refused" ? "failed" : verdictOnPatch(printed);
}

/** A command, which may be a patch or have one in it. */
function command(
  input: JsonObject,
  format: ShellFormat,
  verdictOn: (text: string) => Verdict,
): FileCall {
  const folder = string(input.workdir) || undefined;
  const script = scriptOf(input.cmd ?? input.command);
  const patch = patchCommand(script, folder);
  if (patch) return appliesPatch(patch, verdictOn);
  const call = runsCommand(script, format, { folder });
  const patched = patchedFiles(script).map((path) => within(folder, path));
  return patched.length > 0 ? together([call, mayPatch(patched)]) : call;
}

/** The oldest tool takes a program and its arguments. */
function scriptOf(command: unknown): string {
  if (!Array.isArray(command)) return string(command);
  const words = command.map(string);
  const [program = "", first = "", second = ""] = words;
  if (/^apply_?patch$/.test(program)) return `apply_patch <<EOF\n${first.trim()}\nEOF`;
  if (/sh$/.test(program) && /^-l?c$/.test(first)) return second;
  return words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
}

function patchCommand(script: string, folder: string | undefined): Patch | undefined {
  const [opening, subfolder, delimiter] = PATCH_COMMAND.exec(script) ?? [];
  if (!opening) return undefined;
  const body = script.slice(opening.length).trimEnd();
  const ending = `\n*** End Patch\n${delimiter}`;
  const end = body.indexOf(ending);
  if (end < 0 || end + ending.length < body.length) return undefined;
  return readPatch(body, subfolder ? within(folder, subfolder) : folder);
}

/** A patch whose text, or whose turn to run, cannot be known for certain. */
function mayPatch(paths: readonly string[]): FileCall {
  return {
    only: "edits",
    credentials: paths.some(isCredentialFile) ? "writes" : undefined,
    after(text, failed) {
      const hasFailed = failed || PATCH_REFUSED.test(text) || verdictOnCommand(text) === "failed";
      return hasFailed ? [file(hasChanged(paths, false))] : afterEdit("unknown", paths, []);
    },
  };
}

/** Several steps that share one result. */
function together(steps: readonly FileCall[]): FileCall {
  const [first] = steps;
  const uses = steps.map(({ credentials }) => credentials);
  return {
    only: steps.every(({ only }) => only === first?.only) ? first?.only : undefined,
    isCommand: steps.some(({ isCommand }) => isCommand),
    by: steps.length === 1 ? first?.by : undefined,
    credentials: uses.includes("writes") ? "writes" : uses.find(Boolean),
    after: (text, failed) => gathered(steps, (step) => step.after(text, failed)),
  };
}

/** `exec`, whose script calls the other tools. */
export function exec(input: JsonObject): FileCall | undefined {
  const source = string(input.text);
  const script = readScript(source);
  const calls = script.calls.filter(({ tool }) => !LEAVES_FILES_ALONE.test(tool));
  if (calls.length === 0) return undefined;
  if (calls.length > MOST_STEPS || !calls.every(isReadable)) {
    const patched = patchedFiles(source, true);
    const unread = mayWrite({ source });
    return patched.length > 0 ? together([unread, mayPatch(patched)]) : unread;
  }
  const steps = calls.map((call, at) => step(call, at, calls.length, script));
  const whole = together(steps);
  return whole.only === "looks" ? printsTogether(whole, calls) : whole;
}

function isReadable({ tool, input }: ScriptCall): boolean {
  if (tool === "apply_patch") return typeof input === "string";
  return typeof input === "object";
}

function step({ tool, input }: ScriptCall, at: number, count: number, script: Script): FileCall {
  const verdictOn = patchInScript(count === 1, script.isStraight);
  if (typeof input === "string") return scripted(appliesPatch(readPatch(input), verdictOn));
  if (!/^(?:exec|shell)_command$/.test(tool)) return mayWrite(object(input));
  const format = commandInScript(at, count, script.isStraight, script.printsBareOutput);
  return scripted(command(object(input), format, verdictOn));
}

/** A script can fail after this step has done its work, so the step reads the result for itself. */
function scripted(call: FileCall): FileCall {
  return {
    ...call,
    after(text, failed) {
      const meanings = call.after(text, false);
      // It is not known to have changed, so it does not join the list of changed files.
      return failed ? meanings.filter(({ is }) => is === "file") : meanings;
    },
  };
}

/** A patch that fails throws, so in a script that has completed each one was applied. */
function patchInScript(isAlone: boolean, isStraight: boolean): (text: string) => Verdict {
  return (text) => {
    if (PATCH_REFUSED.test(text)) return isAlone ? "failed" : "unknown";
    const hasCompleted = text.startsWith("Script completed") && !/Exit code: [1-9]/.test(text);
    return hasCompleted && isStraight ? "applied" : "unknown";
  };
}

/** The outcome of a script's command, which shows only if it printed all that the tool returned. */
function commandInScript(
  at: number,
  count: number,
  isStraight: boolean,
  printsBareOutput: boolean,
): ShellFormat {
  return (text) => {
    const body = bodyOf(text);
    if (body === undefined || !isStraight) return { status: "failed" };
    if (printsBareOutput) return { status: "unknown", printed: uncut(body) };
    const lines = body.split("\n", count + 1);
    const returned = object(lines.length === count ? parseEmbedded(lines[at] ?? "") : undefined);
    if (!("wall_time_seconds" in returned)) return { status: "unknown" };
    return ended(returned.exit_code === 0, string(returned.output));
  };
}

/** What a script printed, if it completed. */
function bodyOf(text: string): string | undefined {
  const [header = "", outcome] = SCRIPT_HEADER.exec(text) ?? [];
  return outcome === "completed" ? text.slice(header.length) : undefined;
}

/** Look-ups, whose outputs stay one text if the script has put them together in its own way. */
function printsTogether(whole: FileCall, calls: readonly ScriptCall[]): FileCall {
  const assumed = calls.map(({ input }) => command(object(input), anyOutput, verdictOnCommand));
  return orPrinted(whole, [...new Set(together(assumed).after("", false).flatMap(pathsShown))]);
}

function anyOutput(): ShellOutput {
  return { status: "succeeded", printed: "any" };
}

function pathsShown(meaning: Meaning): readonly string[] {
  if (meaning.is !== "file") return [];
  const { action } = meaning;
  if (action.is === "read") return [action.path];
  return action.is === "printed" ? action.paths : [];
}

function orPrinted(whole: FileCall, paths: readonly string[]): FileCall {
  return {
    ...whole,
    after(text, failed) {
      const meanings = whole.after(text, failed);
      if (meanings.length > 0 || paths.length === 0 || !printedBy(text)) return meanings;
      return [file({ is: "printed", paths, textIn: printedBy })];
    },
  };
}

function printedBy(text: string): string | undefined {
  const body = bodyOf(text) ?? "";
  if (/"exit_code":(?!0)/.test(body)) return undefined;
  const printed = uncut(body.replace(/^\{"[^\n]*/gm, unwrapped));
  // In JSON of the script's own making, a complaint starts no line.
  const hasFailed = printed && hasComplaint(printed.replace(/\\n|"output": ?"/g, "\n"));
  return printed?.trim() && !hasFailed ? printed : undefined;
}

/** The command's output, if the line is all that its tool returned. */
function unwrapped(line: string): string {
  const returned = object(line.includes('"wall_time_seconds"') ? parseEmbedded(line) : undefined);
  return "wall_time_seconds" in returned ? string(returned.output) : line;
}

/** The folder in an environment note. With several environments there is no one folder. */
export function folderIn(note: string): Meaning[] {
  const folder = inside(note, "cwd");
  return folder && note.indexOf("<cwd>") === note.lastIndexOf("<cwd>") ? [entered(folder)] : [];
}

/** `<user_shell_command>`. */
export function usersCommand(text: string): Meaning[] {
  return ranByUser(inside(text, "command"), inside(text, "result").startsWith("Exit code: 0\n"));
}
