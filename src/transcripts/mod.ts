import type { Bytes } from "../wire/bytes.ts";
import { atif } from "./atif.ts";
import { claudeCode } from "./claude_code.ts";
import { codex } from "./codex.ts";
import { pi } from "./pi.ts";
import { parseRecords } from "./records.ts";
import { debugDump, requestBody } from "./request.ts";
import { miniSweAgent, sweAgent } from "./scaffolds.ts";
import type { Format, Transcript } from "./transcript.ts";

/** Logs have a line for each event. In the other formats each record is a conversation. */
const LOGS: readonly Format[] = [claudeCode, codex, pi];
const FORMATS = [...LOGS, miniSweAgent, sweAgent, atif, debugDump, requestBody];

/** For a message about a file that is in none of them. */
export const KNOWN_FORMATS: string = FORMATS.map(({ name }) => name).join(", ");

/** What a file held. */
export interface Recording {
  format: string;
  transcripts: Transcript[];
  /** Lines that were broken, or of an unknown type. */
  skipped: number;
  /** Its conversations are one agent's restarts and subagents, not separate runs. */
  isOneSession: boolean;
}

/** The conversations in a file, recognised by its content; undefined if it is no transcript. */
export function parseRecording(bytes: Bytes): Recording | undefined {
  const { records, broken } = parseRecords(bytes);
  const formatOf = (record: (typeof records)[number]) =>
    FORMATS.find((it) => it.recognises(record));
  const first = records.find(formatOf);
  const format = first && formatOf(first);
  if (!format) return undefined;
  const isOneSession = LOGS.includes(format);
  const own = isOneSession ? records : records.filter(format.recognises);
  // Stray lines of a damaged JSON file can look like records.
  if (!isOneSession && broken > own.length + 1) return undefined;
  let skipped = broken + records.length - own.length;
  const transcripts = format.read(own, () => void skipped++).filter(({ steps }) =>
    steps.length > 0
  );
  return { format: format.name, transcripts, skipped, isOneSession };
}
