// What a recording says about files, by the audit's own reading: the client files are not asked.

import type { Transcript } from "../../agents/shared/transcript.ts";
import { type JsonObject, object, objects, string, tryParse } from "../../base/wire/json.ts";
import type { Call } from "../../core/compaction/message.ts";
import { type MessageText, textOf } from "./message_text.ts";
import { fileReadBy, isHarmless, pathFrom } from "./shell_reading.ts";

/** Text of a file. Each stretch is lines that follow each other, without their numbers. */
export interface Sighting {
  is: "seen";
  path: string;
  stretches: string[][];
  /** A "mixed" one may have other files' lines in it. */
  extent: "whole" | "part" | "mixed";
}

export type FileEvent =
  | Sighting
  /** `texts` are what an edit took out and what it put in. Each may start or end inside a line. */
  | { is: "edited"; path: string; texts: string[] }
  /** It may have changed in any way. With no path, any file may have. */
  | { is: "unsettled"; path?: string };

type Outcome = Pick<MessageText["results"][number], "text" | "error">;

const READ_TOOL = /^read(?:_file)?$/i;
const EDIT_TOOL = /^(?:(?:multi)?edit|replace)$/i;
const WRITE_TOOL = /^write(?:_file)?$/i;
const SHELL_TOOL = /^(?:bash|exec_command|shell|shell_command|run_shell_command)$/i;
const HARMLESS_TOOL = new RegExp(
  "^(?:grep|glob|ls|list|search|web|todo|toolsearch|askuser|skill$|task(?:create|update|list|get)|" +
    "(?:enter|exit)planmode|update_plan|view_image|request_user_input|close_agent)",
  "i",
);
const EDIT_TEXT_FIELD = /^(?:old|new)_?(?:string|text)$/i;

const NUMBERED = /^ *(\d+)(?:→|\t|: ?|\| ?|$)/;
/** A tool that is asked for a whole file may stop here without saying so. */
const MOST_LINES_READ = 2000;
const CUT_SHORT = /(?:tokens|chars|characters|lines) truncated|^\[\.\.\. omitted \d+ of/;
const MISSING = /File does not exist|No such file or directory|File not found/;
const CODEX_HEADER = /^(?:Command|Chunk ID|Exit code|Wall time):[^]*?^Output:\n/m;
const NOTICE = /^Note: (.+?) (?:was modified|changed on disk)/gm;

const workedOut = new WeakMap<Transcript, Map<JsonObject, FileEvent[]>>();

/** The events in each message. A call's stand with its result. */
export function fileEventsOf(transcript: Transcript): Map<JsonObject, FileEvent[]> {
  return workedOut.getOrInsertComputed(transcript, ({ steps, dialect }) => {
    const events = new Map<JsonObject, FileEvent[]>();
    // Calls that have no ids are answered in order.
    const waiting = new Map<string, Call[]>();
    for (const message of steps.flatMap(({ added }) => added)) {
      const text = textOf(dialect, message);
      for (const call of text.calls) waiting.getOrInsert(call.id, []).push(call);
      const ofCalls = text.results.flatMap((result) => {
        const call = waiting.get(result.id)?.shift();
        return call ? eventsOfCall(call, result) : [];
      });
      events.set(message, [...ofCalls, ...text.isModels ? [] : text.all.flatMap(noticesIn)]);
    }
    return events;
  });
}

function noticesIn(text: string): FileEvent[] {
  if (text.startsWith("<bash-input>")) return [{ is: "unsettled" }];
  return [...text.matchAll(NOTICE)].map(([, path]) => ({ is: "unsettled", path }));
}

/** A tool that is not known may have changed anything. */
function eventsOfCall(call: Pick<Call, "name" | "input">, outcome: Outcome): FileEvent[] {
  const { name } = call;
  const input = object(call.input);
  const path = string(input.file_path ?? input.filePath ?? input.absolute_path ?? input.path);
  if (READ_TOOL.test(name)) return toolRead(path, input, outcome);
  if (SHELL_TOOL.test(name)) return shellEvents(input, outcome);
  if (name === "apply_patch") {
    const hasFailed = outcome.error || outcome.text.startsWith("apply_patch verification failed");
    return hasFailed ? [] : patchEvents(string(input.input ?? input.patchText ?? call.input));
  }
  if (EDIT_TOOL.test(name)) {
    const texts = [input, ...objects(input.edits)].flatMap(Object.entries)
      .filter(([field]) => EDIT_TEXT_FIELD.test(field)).map(([, text]) => string(text));
    return outcome.error ? [] : [{ is: "edited", path, texts }];
  }
  if (WRITE_TOOL.test(name)) return outcome.error ? [] : [{ is: "unsettled", path }];
  const onlyWaits = name === "write_stdin" && !input.chars;
  return onlyWaits || HARMLESS_TOOL.test(name) ? [] : [{ is: "unsettled" }];
}

function toolRead(path: string, input: JsonObject, { text, error }: Outcome): Sighting[] {
  if (error) return missingFile(path, text);
  const lines = text.split("\n");
  const stretches = numberedStretches(lines);
  const count = stretches.flat().length;
  if (count === 0) return [];
  const isFromStart = Number(input.offset ?? 0) <= 1 && stretches.length === 1;
  const saysMore = lines.some((line) => !NUMBERED.test(line) && /truncat|offset/i.test(line));
  const isWhole = isFromStart && !saysMore && count < Number(input.limit ?? MOST_LINES_READ);
  return [{ is: "seen", path, stretches, extent: isWhole ? "whole" : "part" }];
}

function shellEvents(input: JsonObject, outcome: Outcome): FileEvent[] {
  const given = input.cmd ?? input.command;
  const command = string(Array.isArray(given) ? given.at(-1) : given);
  const read = fileReadBy(command);
  if (!read) return isHarmless(command) ? [] : [{ is: "unsettled" }];
  const path = pathFrom(string(input.workdir), read.path);
  const { text, error } = printedIn(outcome);
  if (error) return missingFile(path, text);
  const lines = text.replace(/\n$/, "").split("\n");
  // A gap takes its whole line with it, since it may have cut that line in two.
  const stretches = read.isNumbered
    ? numberedStretches(lines.filter((line) => !CUT_SHORT.test(line)))
    : splitAt(lines, CUT_SHORT);
  if (stretches.length === 0) return [];
  const isWhole = stretches.length === 1 && lines.length < read.wholeBelow;
  return [{ is: "seen", path, stretches, extent: isWhole ? "whole" : "part" }];
}

/** A command's own output, without the client's words around it. */
function printedIn({ text, error }: Outcome): Outcome {
  const wrapped = object(text.startsWith('{"output"') ? tryParse(text) : undefined);
  if (wrapped.metadata) {
    return { text: string(wrapped.output), error: object(wrapped.metadata).exit_code !== 0 };
  }
  const header = CODEX_HEADER.exec(text);
  if (header?.index === 0) {
    return {
      text: text.slice(header[0].length).replace(/^Total output lines: \d+\n\n/, ""),
      error: !/(?:Exit code:|exited with code) 0$/m.test(header[0]),
    };
  }
  return {
    text: text.split("\n<system-reminder>", 1)[0] ?? "",
    error: error || /^(?:<persisted-output>|\(Bash completed|Command: |Output: )/.test(text),
  };
}

function missingFile(path: string, error: string): Sighting[] {
  return MISSING.test(error) ? [{ is: "seen", path, stretches: [], extent: "whole" }] : [];
}

function patchEvents(patch: string): FileEvent[] {
  return patch.split(/^(?=\*\*\* \w+ File: )/m).flatMap((section): FileEvent[] => {
    const [, verb, path] = /^\*\*\* (\w+) File: (.*)/.exec(section) ?? [];
    if (!path) return [];
    if (verb !== "Update" || section.includes("\n*** Move to: ")) {
      return [{ is: "unsettled", path }];
    }
    const changed = section.split("\n").filter((line) => /^[+-]/.test(line));
    return [{ is: "edited", path, texts: changed.map((line) => `\n${line.slice(1)}\n`) }];
  });
}

/** The numbered lines, divided wherever the numbers jump. */
function numberedStretches(lines: readonly string[]): string[][] {
  const stretches: string[][] = [];
  let expected = NaN;
  for (const line of lines) {
    const match = NUMBERED.exec(line);
    if (!match) continue;
    if (Number(match[1]) !== expected) stretches.push([]);
    stretches.at(-1)?.push(line.slice(match[0].length));
    expected = Number(match[1]) + 1;
  }
  return stretches;
}

/** The stretches between the lines that are a `gap`. */
export function splitAt(
  lines: readonly string[],
  gap: RegExp | ((line: string) => boolean),
): string[][] {
  const stretches: string[][] = [[]];
  for (const line of lines) {
    if (gap instanceof RegExp ? gap.test(line) : gap(line)) stretches.push([]);
    else stretches.at(-1)?.push(line);
  }
  return stretches;
}
