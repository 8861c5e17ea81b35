// Who sent a request, as far as that can be told without its history.

import { sha256 } from "../../base/wire/bytes.ts";

const SESSION_HEADERS = [
  "x-claude-code-session-id",
  "x-claude-code-agent-id",
  "session-id",
  "thread-id",
  "x-session-id",
];

/** Each is empty if the request does not say. The first two are hashes, so their size is bounded. */
export interface Caller {
  session: string;
  program: string;
  model: string;
}

/** The ids that a client gives its session and the thread in it, joined. */
export function sessionIn(headers: Headers): string {
  return SESSION_HEADERS.map((name) => headers.get(name) ?? "").join("");
}

export function callerOf(headers: Headers, model: string): Caller {
  const hashed = (text: string | null) => text ? sha256(text) : "";
  return { session: hashed(sessionIn(headers)), program: hashed(headers.get("user-agent")), model };
}

/** The session decides. Without one, the program and the model are all there is to go by. */
export function isSameCaller(a: Caller, b: Caller): boolean {
  if (a.session || b.session) return a.session === b.session;
  return a.program === b.program && (a.model === b.model || !a.model || !b.model);
}

/** The id for a conversation that is known only by its caller. */
export function idOf({ session, program, model }: Caller): string {
  return sha256(`caller ${session || program + model}`).slice(0, 12);
}
