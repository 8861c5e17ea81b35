import { basename } from "node:path";
import { UserError } from "../../src/base/system/errors.ts";
import type { Candidate } from "../../src/commands/selector/candidate.ts";
import { candidateFrom } from "../../src/commands/selector/from_transcript.ts";
import { atif } from "../../src/commands/transcripts/atif.ts";
import { inputsFor } from "../../src/commands/transcripts/files.ts";
import { parseRecords } from "../../src/commands/transcripts/records.ts";
import { readUnpacked } from "../../src/commands/transcripts/unpack.ts";

/** One agent's labelled runs of one task. */
export interface Group {
  agent: string;
  task: string;
  runs: { candidate: Candidate; passed: boolean }[];
}

/**
 * The runs in a folder with a file for each agent, and in it a line for each run: `task_name`,
 * `reward` and an ATIF `trajectory`. Code is left missing for files named with `behaviourOnly`.
 */
export async function readGroups(
  folder: string,
  behaviourOnly: string | undefined,
): Promise<Group[]> {
  const groups = new Map<string, Group>();
  for (const { path } of inputsFor([folder]).filter(({ expected }) => expected)) {
    const agent = basename(path).replace(/\.jsonl?(?:\.gz)?$/, "");
    const { records, broken } = parseRecords(await readUnpacked(path));
    if (broken > 0) console.error(`${path}: skipped ${broken} broken lines`);
    for (const [index, record] of records.entries()) {
      const { task_name: task, reward } = record;
      if (typeof task !== "string" || typeof reward !== "number" || !atif.recognises(record)) {
        throw new UserError(`${path}, run ${index + 1}: expected task_name, reward and trajectory`);
      }
      const candidate = candidateFrom([atif.read(record, () => {})]);
      if (behaviourOnly && agent.includes(behaviourOnly)) candidate.code = undefined;
      const group = groups.get(`${agent} ${task}`) ?? { agent, task, runs: [] };
      group.runs.push({ candidate, passed: reward >= 1 });
      groups.set(`${agent} ${task}`, group);
    }
  }
  if (groups.size === 0) throw new UserError(`found no labelled runs in ${folder}`);
  return [...groups.values()];
}
