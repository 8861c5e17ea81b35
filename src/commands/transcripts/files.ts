import { join } from "node:path";
import type { Transcript } from "../../agents/shared/transcript.ts";
import { causeOf } from "../../base/system/errors.ts";
import { namesIn, statOf } from "../../base/system/paths.ts";
import { counted } from "../../base/terminal/format.ts";
import { Ancestry, CountedRequests } from "./forks.ts";
import { FORMATS, KNOWN_FORMATS, RecordingReader } from "./mod.ts";
import { continueThread } from "./request.ts";
import { unpacked } from "./unpack.ts";

/** A file to read. One that was merely lying in a folder may turn out to be something else. */
export interface Input {
  path: string;
  expected: boolean;
}

/** A conversation, and where it came from. */
export interface Found {
  file: string;
  format: string;
  /** Empty if it is alone in its file. */
  part: string;
  /** In its file, up to where it ends. */
  skippedLines: number;
  transcript: Transcript;
}

/** A folder of old logs can give hundreds. */
const MOST_WARNINGS = 5;
const TRANSCRIPT_NAME = /\.(?:jsonl?|traj)(?:\.gz|\.zst)?$/i;

/** The files named, and those in the folders named. With none, those in the agents' own folders. */
export function inputsFor(paths: readonly string[]): Input[] {
  if (paths.length === 0) {
    return FORMATS.flatMap((format) => format.folders?.() ?? [])
      .flatMap(({ path, names }) => sessionsIn(path).filter((file) => names.test(file)))
      .map((path) => ({ path, expected: false }));
  }
  return [...new Set(paths)].flatMap((given) =>
    statOf(given)?.isDirectory
      ? sessionsIn(given).map((path) => ({ path, expected: TRANSCRIPT_NAME.test(path) }))
      : [{ path: given, expected: true }]
  );
}

/** The files in a folder, less those that only stand beside a log. */
function sessionsIn(folder: string): string[] {
  const files = new Set(filesIn(folder));
  const isBesideALog = (path: string) =>
    FORMATS.some((it) => files.has(it.logBeside?.(path) ?? ""));
  return [...files].filter((path) => !isBesideALog(path));
}

/** Where news of the reading goes. */
interface Report {
  progress(done: number): void;
  warn(text: string): void;
  fail(text: string): void;
}

/** Each conversation in the files, as soon as it ends. A file that fails does not stop the rest. */
export async function* conversationsIn(
  inputs: readonly Input[],
  report: Report,
): AsyncGenerator<Found> {
  const threads = new Map<string, Found>();
  const requests = new CountedRequests();
  const ancestry = new Ancestry(inputs.map(({ path }) => path), filesIn);
  let warnings = 0;
  const warn = (text: string) => {
    if (++warnings <= MOST_WARNINGS) report.warn(text);
  };
  for (const [done, input] of inputs.entries()) {
    report.progress(done);
    try {
      for await (const found of conversationsInFile(input, ancestry, { ...report, warn })) {
        const { transcript } = found;
        const earlier = threads.get(transcript.thread ?? "");
        if (earlier) continueThread(earlier.transcript, transcript);
        else if (transcript.thread) threads.set(transcript.thread, found);
        else if (requests.admit(transcript)) yield found;
      }
    } catch (error) {
      const cause = causeOf(error);
      const opening = `cannot read ${input.path}: `;
      report.fail(cause.startsWith(opening) ? cause : opening + cause);
    }
  }
  if (warnings > MOST_WARNINGS) {
    const more = counted(warnings - MOST_WARNINGS, "more warning");
    report.warn(`left out ${more} about files; name fewer files to see them`);
  }
  yield* threads.values();
}

async function* conversationsInFile(
  { path, expected }: Input,
  ancestry: Ancestry,
  report: Report,
): AsyncGenerator<Found> {
  const reader = new RecordingReader();
  let count = 0;
  const found = (transcript: Transcript, isAlone = false): Found => ({
    file: path,
    format: reader.format?.name ?? "",
    part: isAlone ? "" : `${count} ${transcript.part}`.trim(),
    skippedLines: reader.broken + reader.unknown,
    transcript,
  });
  const miss = (id: string) =>
    report.warn(
      `${path} goes on from session ${id}, whose log was not found, so that history cannot be compacted`,
    );
  for await (const line of ancestry.linesBefore(path, miss)) reader.inherit(line);
  for await (const chunk of unpacked(path)) {
    for (const transcript of reader.add(chunk)) {
      count++;
      yield found(transcript);
    }
  }
  const last = [...reader.end()];
  for (const transcript of last) {
    count++;
    yield found(transcript, count === 1 && last.length === 1);
  }

  if (!reader.format) {
    if (expected) {
      const why = reader.flaw ?? `the formats known are ${KNOWN_FORMATS}`;
      report.fail(`${path} is not a transcript; ${why}`);
    }
    return;
  }
  const { broken, unknown } = reader;
  if (broken > 0) report.warn(`${path}: skipped ${counted(broken, "broken line")}`);
  if (unknown > 0) report.warn(`${path}: skipped ${counted(unknown, "line")} of an unknown type`);
  if (count === 0 && expected) report.warn(`${path} holds no model reply`);
}

function filesIn(folder: string, visited = new Set<string>()): string[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    const kind = name === ".git" || name === "node_modules" ? undefined : statOf(path);
    if (!kind?.isDirectory) return kind?.isFile ? [path] : [];
    // Links can lead in a circle.
    const real = Deno.realPathSync(path);
    return visited.has(real) ? [] : filesIn(path, visited.add(real));
  });
}
