import { join } from "node:path";
import { causeOf } from "../system/errors.ts";
import { home, namesIn, statOf } from "../system/paths.ts";
import { counted } from "../terminal/format.ts";
import { KNOWN_FORMATS, parseRecording } from "./mod.ts";
import { readUnpacked } from "./records.ts";
import { continueThread } from "./request.ts";
import type { Transcript } from "./transcript.ts";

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
  skippedLines: number;
  transcript: Transcript;
}

const TRANSCRIPT_NAME = /\.(?:jsonl?|traj)(?:\.gz)?$/i;

/** The files named, and those in the folders named. With none, Claude Code's and Codex's own. */
export function inputsFor(paths: readonly string[]): Input[] {
  const usual = [
    join(Deno.env.get("CLAUDE_CONFIG_DIR") || home(".claude"), "projects"),
    join(Deno.env.get("CODEX_HOME") || home(".codex"), "sessions"),
  ];
  if (paths.length === 0) {
    return usual.flatMap((folder) => filesIn(folder)).filter((path) =>
      /\.jsonl(?:\.gz)?$/.test(path)
    )
      .map((path) => ({ path, expected: false }));
  }
  return [...new Set(paths)].flatMap((given) =>
    statOf(given)?.isDirectory()
      ? filesIn(given).map((path) => ({ path, expected: TRANSCRIPT_NAME.test(path) }))
      : [{ path: given, expected: true }]
  );
}

/** Each conversation in the files, one file in memory at a time. */
export async function* conversationsIn(
  inputs: readonly Input[],
  report: { progress(done: number): void; warn(text: string): void; fail(text: string): void },
): AsyncGenerator<Found> {
  const threads = new Map<string, Found>();
  for (const [done, { path, expected }] of inputs.entries()) {
    report.progress(done);
    let recording;
    try {
      recording = parseRecording(await readUnpacked(path));
    } catch (error) {
      report.fail(causeOf(error).includes(path) ? causeOf(error) : `${path}: ${causeOf(error)}`);
      continue;
    }
    if (!recording) {
      if (expected) {
        report.fail(`${path} is not a transcript; the formats known are ${KNOWN_FORMATS}`);
      }
      continue;
    }
    const { format, transcripts, skipped } = recording;
    if (skipped > 0) report.warn(`${path}: skipped ${counted(skipped, "broken or unknown line")}`);
    if (transcripts.length === 0 && expected) report.warn(`${path} holds no model reply`);
    for (const [index, transcript] of transcripts.entries()) {
      const part = transcripts.length > 1 ? `${index + 1} ${transcript.part}`.trim() : "";
      const found = { file: path, format, part, skippedLines: skipped, transcript };
      const earlier = threads.get(transcript.thread ?? "");
      if (earlier) continueThread(earlier.transcript, transcript);
      else if (transcript.thread) threads.set(transcript.thread, found);
      else yield found;
    }
  }
  yield* threads.values();
}

function filesIn(folder: string, visited = new Set<string>()): string[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    const kind = name === ".git" || name === "node_modules" ? undefined : statOf(path);
    if (!kind?.isDirectory()) return kind?.isFile() ? [path] : [];
    // Links can lead in a circle.
    const real = Deno.realPathSync(path);
    return visited.has(real) ? [] : filesIn(path, visited.add(real));
  });
}
