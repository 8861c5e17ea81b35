import type { Transcript } from "../../agents/shared/transcript.ts";
import type { Call, Part } from "../../core/compaction/message.ts";
import type { Candidate, Hunk } from "./candidate.ts";
import { type Write, writesOf } from "./written.ts";

const FINISHING_TOOL = /^(?:submit|finish|done|\w*task_complete|attempt_completion)$/i;
const FINISHING_COMMAND = /COMPLETE_TASK_AND_SUBMIT|^\s*submit\s*$/;
const FENCED_COMMAND = /```(?:bash|sh|mswea_bash_command)?\n([^]*?)\n```/g;
const CLOSING_FENCE = "\n```";

/** One attempt, from its conversations: its own first, then any restarts and subagents. */
export function candidateFrom(transcripts: readonly Transcript[]): Candidate {
  const calls = transcripts.flatMap((transcript) => callsIn(transcript, transcript.messages));
  const code = surviving(calls.flatMap(writesOf));
  const main = transcripts.findLast(({ part }) => !part.startsWith("subagent")) ?? transcripts[0];
  const steps = transcripts.flatMap(({ steps }) => steps).filter(({ replied }) => replied).length;
  return { steps, calls: calls.length, code, finished: main && declaresDone(main) };
}

/** The hunks that no later write of their whole file replaced. */
function surviving(writes: readonly Write[]): Hunk[] {
  const lastReplaced = new Map<string, number>();
  writes.forEach(({ file, replaces }, at) => replaces && lastReplaced.set(file, at));
  return writes.filter(({ file }, at) => at >= (lastReplaced.get(file) ?? 0))
    .map(({ file, added, deleted }) => ({ file, added, deleted }));
}

/** Its last reply calls nothing, or calls whatever its scaffold ends with. */
function declaresDone(transcript: Transcript): boolean {
  const last = transcript.steps.findLast(({ replied }) => replied);
  const reply = transcript.messages.slice(last ? last.keep + last.added.length : 0);
  const calls = callsIn(transcript, reply);
  return calls.length === 0 ||
    calls.some(({ name, input }) =>
      FINISHING_TOOL.test(name) ||
      FINISHING_COMMAND.test(typeof input === "string" ? input : JSON.stringify(input))
    );
}

/** A scaffold without tool calling takes its commands from fenced blocks in the model's text. */
function callsIn({ dialect, userResults }: Transcript, messages: Transcript["messages"]): Call[] {
  const asCalls = (part: Part): Call[] => {
    if (part.kind === "call") return [part];
    const fenced = userResults && part.kind === "text" ? fencedCommandsIn(part.text) : [];
    return fenced.map((input) => ({ kind: "call", id: "", name: "bash", input }));
  };
  return messages.flatMap((message) => dialect.read(message).parts).flatMap(asCalls);
}

function fencedCommandsIn(text: string): string[] {
  // Past the last closing fence, each opening one would search to the end in vain.
  const closed = text.slice(0, text.lastIndexOf(CLOSING_FENCE) + CLOSING_FENCE.length);
  return [...closed.matchAll(FENCED_COMMAND)].map(([, command = ""]) => command);
}
