import { concat, decode } from "../../base/wire/bytes.ts";
import { string, tryParse } from "../../base/wire/json.ts";
import type { Conventions } from "../conventions/contract.ts";
import type { Reading } from "../engine/reading.ts";
import type { ConversationName } from "./private_answers.ts";

const MOST_ID_CHARS = 200;
const TASK_CHARS = 60;
const MOST_SEARCHED_BYTES = 1024 * 1024;

/** What to call the conversation that a request opens or continues. */
export function nameOf(headers: Headers, reading: Reading, isSideCall: boolean): ConversationName {
  const opening = openingOf(reading);
  const { agents, rows } = reading;
  const folder = (agents.length > 0 ? agents : rows.owners)
    .map(({ identity }) => identity.folder.exec(opening)?.[1]).find(Boolean);
  const name = nameInHeaders(headers, agents);
  return {
    ...name,
    // It was found inside a JSON string.
    folder: string(tryParse(`"${folder ?? ""}"`)).trim(),
    task: taskOf(reading),
    role: isSideCall ? "side call" : name.role,
  };
}

/** As much of a name as the headers give. The likeliest of `agents` comes first. */
export function nameInHeaders(headers: Headers, agents: readonly Conventions[]): ConversationName {
  const identity = agents[0]?.identity;
  const header = (names: readonly string[] = []) =>
    names.map((name) => headers.get(name)).find(Boolean)?.slice(0, MOST_ID_CHARS) ?? "";
  return {
    agent: identity?.name ?? "",
    folder: "",
    task: "",
    role: header(identity?.subagentHeaders) ? "subagent" : "main",
    session: header(identity?.sessionHeaders),
    thread: header(identity?.threadHeaders),
    parent: header(identity?.parentHeaders) || undefined,
  };
}

function taskOf({ history }: Reading): string {
  const asked =
    history.head.flatMap(({ excerpts }) => excerpts).findLast(({ kind }) => kind === "human") ??
      history.instructions[0]?.excerpt;
  const words = asked?.text.trimStart().slice(0, 8 * TASK_CHARS).replace(/\s+/g, " ").trim();
  const chars = [...words ?? ""];
  return chars.slice(0, TASK_CHARS).join("").toWellFormed() +
    (chars.length > TASK_CHARS ? "…" : "");
}

/** The JSON of the head and of every other field, where agents say who and where they are. */
function openingOf({ envelope, history: { head }, bytesAt }: Reading): string {
  const pieces = [
    envelope.before,
    ...head.length > 0 ? [bytesAt(-head.length, -1)] : [],
    envelope.after,
  ];
  return decode(concat(pieces.map((piece) => piece.subarray(0, MOST_SEARCHED_BYTES))));
}
