// An agent runs this after every message, so it imports little and waits for nothing for long.

import { TIMED_OUT, within } from "../../base/system/deadline.ts";
import { object, string, tryParse } from "../../base/wire/json.ts";
import type { Target } from "../../core/server/run_notes.ts";
import { conversationsAt } from "../live/asking.ts";
import { conversationMeant } from "../live/meant.ts";
import { lineFor } from "./line.ts";

const INPUT_MS = 1000;
const ASKING_MS = 2000;

/** The line for the session that the input names, else for this folder; empty with no proxy. */
export async function statusLine(targets: readonly Target[]): Promise<string> {
  const session = await sessionOnInput();
  const line = await within(ASKING_MS, session ? lineOf(session, targets) : lineHere(targets));
  return line === TIMED_OUT ? "" : line;
}

async function sessionOnInput(): Promise<string> {
  if (Deno.stdin.isTerminal()) return "";
  const input = await within(INPUT_MS, new Response(Deno.stdin.readable).text().catch(() => ""));
  return input === TIMED_OUT ? "" : string(object(tryParse(input)).session_id);
}

async function lineOf(session: string, targets: readonly Target[]): Promise<string> {
  const rows = await conversationsAt(targets);
  if (!rows) return "";
  // Subagents and side calls have the session's id too.
  const row = rows.find((row) => row.session === session && row.role === "main");
  return row ? lineFor(row, Date.now() / 1000) : "cliff · no request from this session yet";
}

async function lineHere(targets: readonly Target[]): Promise<string> {
  const row = await conversationMeant(targets, undefined).catch(() => undefined);
  return row ? lineFor(row, Date.now() / 1000) : "";
}
