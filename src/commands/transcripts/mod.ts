import { AGENTS } from "../../agents/registry.ts";
import type {
  DocumentFormat,
  LogFormat,
  Reader,
  Transcript,
} from "../../agents/shared/transcript.ts";
import type { Bytes } from "../../base/wire/bytes.ts";
import type { JsonObject } from "../../base/wire/json.ts";
import { atif } from "./atif.ts";
import { RecordReader } from "./records.ts";
import { debugDump, requestBody } from "./request.ts";
import { miniSweAgent, sweAgent } from "./scaffolds.ts";

/** The agents' own formats. */
export const LOGS: readonly LogFormat[] = AGENTS.flatMap(({ log }) => log ?? []);

/** Every format that is read. Their order does not matter. */
export const FORMATS: readonly (LogFormat | DocumentFormat)[] = [
  ...LOGS,
  miniSweAgent,
  sweAgent,
  atif,
  debugDump,
  requestBody,
];

/** For a message about a file that is in none of them. */
export const KNOWN_FORMATS: string = FORMATS.map(({ name }) => name).join(", ");

/** Those whose folders are searched when no file is named. */
export const FORMATS_WITH_FOLDERS: string = new Intl.ListFormat("en-GB", { type: "disjunction" })
  .format(FORMATS.filter(({ folders }) => folders).map(({ name }) => name));

/** What a file held. */
export interface Recording {
  format: string;
  transcripts: Transcript[];
  /** Lines that were broken, or of an unknown type. */
  skipped: number;
  /** Its conversations are one agent's restarts and subagents, not separate runs. */
  isOneSession: boolean;
}

/** Finds the conversations in a file, which it takes a piece at a time and knows by its content. */
export class RecordingReader {
  /** Undefined for as long as it seems to be no transcript. */
  format: LogFormat | DocumentFormat | undefined;
  /** How many records were of an unknown type. */
  unknown = 0;
  #records = new RecordReader();
  #reader: Reader | undefined;

  /** How many lines were not JSON records. */
  get broken(): number {
    return this.#records.broken;
  }

  /** Why the file could not be read, if the cause is not its format. */
  get flaw(): string | undefined {
    return this.#records.flaw;
  }

  /** Takes a line of the log that this file goes on from. What ends there is none of this file's. */
  inherit(record: JsonObject): void {
    const { unknown } = this;
    this.#read(record);
    this.unknown = unknown;
  }

  /** The conversations that end in this piece. */
  *add(chunk: Bytes): Generator<Transcript> {
    for (const record of this.#records.add(chunk)) yield* this.#read(record);
  }

  /** The conversations that end with the file. */
  *end(): Generator<Transcript> {
    for (const record of this.#records.end()) yield* this.#read(record);
    yield* this.#handOver(this.#reader?.end() ?? []);
  }

  #read(record: JsonObject): Transcript[] {
    this.format ??= formatOf(record);
    if (!this.format) {
      if (!LOGS.some((log) => log.isOwn(record))) this.unknown++;
      return [];
    }
    const { format } = this;
    if ("open" in format && !format.isOwn(record)) this.unknown++;
    this.#reader ??= "open" in format ? format.open() : this.#documents(format);
    return this.#handOver(this.#reader.add(record));
  }

  /** Those that hold a request, each with its agent. */
  #handOver(ended: Transcript[]): Transcript[] {
    const agent = AGENTS.find(({ log }) => log === this.format)?.conventions;
    for (const transcript of ended) transcript.agent = agent;
    return ended.filter(({ steps }) => steps.length > 0);
  }

  /** Each waits for the next, which shows that it is not alone in its file. */
  #documents(format: DocumentFormat): Reader {
    const skip = () => void this.unknown++;
    const waiting: Transcript[] = [];
    let count = 0;
    // Stray lines of a damaged JSON file can look like records.
    const areStrays = () => this.broken > count + 1;
    return {
      add(record) {
        if (!format.recognises(record)) {
          skip();
          return [];
        }
        count++;
        waiting.push(format.read(record, skip));
        return areStrays() ? [] : waiting.splice(0, waiting.length - 1);
      },
      end: () => {
        if (!areStrays() || waiting.length < count) return waiting;
        this.format = undefined;
        return [];
      },
    };
  }
}

/** A record that two formats claim decides nothing. */
function formatOf(record: JsonObject): LogFormat | DocumentFormat | undefined {
  const [only, another] = FORMATS.filter((format) => format.recognises(record));
  return another ? undefined : only;
}

/** The conversations in a whole file; undefined if it is no transcript. */
export function parseRecording(bytes: Bytes): Recording | undefined {
  const reader = new RecordingReader();
  const transcripts = [...reader.add(bytes), ...reader.end()];
  const { format, broken, unknown } = reader;
  if (!format) return undefined;
  const isOneSession = "open" in format;
  return { format: format.name, transcripts, skipped: broken + unknown, isOneSession };
}
