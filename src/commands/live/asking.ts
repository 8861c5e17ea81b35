// Asks running proxies about their conversations, as their owner.

import { basename } from "node:path";
import { UserError } from "../../base/system/errors.ts";
import { isSuspendedAt, secretFor } from "../../base/system/secret.ts";
import { printable } from "../../base/terminal/printable.ts";
import type { ConversationRow } from "../../core/monitor/private_answers.ts";
import type { Target } from "../../core/server/run_notes.ts";
import { HttpClients } from "../../core/upstreams/http_client.ts";

/** A conversation, and the proxy that has it. */
export interface Located extends ConversationRow {
  origin: string;
}

const ASKING_MS = 20_000;
let clients: HttpClients | undefined;

/** A private route's response; undefined if no proxy of this user's answers at `origin`. */
export async function ask(
  origin: string,
  path: string,
  method = "GET",
): Promise<Response | undefined> {
  const secret = secretFor(origin);
  if (!secret || await isSuspendedAt(origin)) return undefined;
  const url = new URL(`/__cliff__/conversations${path}`, origin);
  const headers = { authorization: `Bearer ${secret}` };
  const init = {
    method,
    headers,
    redirect: "manual",
    signal: AbortSignal.timeout(ASKING_MS),
  } as const;
  return await (clients ??= new HttpClients()).fetch(url, init).catch(() => undefined);
}

/** The same as JSON, or an error in the proxy's own words. */
export async function askFor<T>(origin: string, path: string, method?: string): Promise<T> {
  const response = await ask(origin, path, method);
  if (!response) throw new UserError(`the proxy at ${origin} has stopped answering`);
  if (!response.ok) throw new UserError((await response.text()).replace(/^cliff: /, ""));
  return await response.json();
}

/** One proxy's conversations; undefined if it does not answer. */
export async function rowsAt(
  { origin }: Target,
  { withPoints = false } = {},
): Promise<Located[] | undefined> {
  const path = withPoints ? "" : "?points=0";
  const rows = await askFor<ConversationRow[]>(origin, path).catch(() => undefined);
  return rows?.map((row) => ({ ...row, origin }));
}

/** Every proxy's conversations, the most recently active first; undefined if none answers. */
export async function conversationsAt(
  targets: readonly Target[],
  { withPoints = false } = {},
): Promise<Located[] | undefined> {
  const lists = await Promise.all(targets.map((target) => rowsAt(target, { withPoints })));
  if (lists.every((list) => !list)) return undefined;
  return lists.flatMap((list) => list ?? []).sort((a, b) => b.last_active - a.last_active);
}

/** Such as `3f9a1c Claude Code in /work/app (main), "Fix the parser"`. A 0.3 proxy gives no task. */
export function titleOf({ id, agent, folder, role, task }: ConversationRow): string {
  const name = `${id.slice(0, 6)} ${agent || "a client"}${folder && ` in ${folder}`} (${role})`;
  return printable(name, 400) + (task ? `, "${printable(task)}"` : "");
}

/** Such as "Codex app" or "Codex app, subagent". */
export function shortName({ agent, folder, role }: ConversationRow): string {
  const name = [agent, basename(folder)].filter(Boolean).join(" ");
  return printable([name, role === "main" && name ? "" : role].filter(Boolean).join(", "), 100);
}
