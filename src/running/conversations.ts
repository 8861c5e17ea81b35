// Asks running proxies about their conversations, as their owner.

import { basename } from "node:path";
import { HttpClients } from "../proxy/http_client.ts";
import { secretFor } from "../proxy/secret.ts";
import type { ConversationRow } from "../proxy/views.ts";
import { UserError } from "../system/errors.ts";
import { statOf } from "../system/paths.ts";
import { printable } from "../terminal/printable.ts";
import type { Target } from "../proxy/runs.ts";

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
  if (!secret) return undefined;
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

/** Every proxy's conversations, the most recently active first; undefined if none answers. */
export async function conversationsAt(
  targets: readonly Target[],
  { withPoints = false } = {},
): Promise<Located[] | undefined> {
  const lists = await Promise.all(targets.map(async ({ origin }) => {
    const path = withPoints ? "" : "?points=0";
    const rows = await askFor<ConversationRow[]>(origin, path).catch(() => undefined);
    return rows?.map((row) => ({ ...row, origin }));
  }));
  if (lists.every((list) => !list)) return undefined;
  return lists.flatMap((list) => list ?? []).sort((a, b) => b.last_active - a.last_active);
}

/** The one whose id starts with `id`; with none, the newest main one of this folder, else of all. */
export async function conversationMeant(
  targets: readonly Target[],
  id: string | undefined,
): Promise<Located> {
  const all = await conversationsAt(targets);
  if (!all) {
    throw new UserError(
      "no proxy of yours is running; start one with `cliff run` or `cliff enable`",
    );
  }
  if (id === undefined) {
    const main = all.filter(({ role }) => role === "main");
    const meant = main.find(({ folder }) => isThisFolder(folder)) ?? main[0] ?? all[0];
    if (meant) return meant;
    throw new UserError("no conversation has come through the proxy yet");
  }
  const matching = all.filter((it) => it.id.startsWith(id.toLowerCase()));
  if (matching[0] && matching.every((it) => it.id === matching[0]?.id)) return matching[0];
  const listed = (matching.length > 0 ? matching : all).slice(0, 20).map((it) =>
    `\n  ${titleOf(it)}`
  );
  const problem = matching.length > 0
    ? "several conversations start with"
    : "there is no conversation";
  throw new UserError(
    `${problem} ${printable(id, 40)}${listed.length > 0 ? ":" : ""}${listed.join("")}`,
  );
}

/** Such as "3f9a1c Claude Code in /work/app (subagent)". */
export function titleOf({ id, agent, folder, role }: ConversationRow): string {
  return printable(
    `${id.slice(0, 6)} ${agent || "a client"}${folder && ` in ${folder}`} (${role})`,
    400,
  );
}

/** Such as "Codex app" or "Codex app, subagent". */
export function shortName({ agent, folder, role }: ConversationRow): string {
  const name = [agent, basename(folder)].filter(Boolean).join(" ");
  return printable([name, role === "main" && name ? "" : role].filter(Boolean).join(", "), 100);
}

/** Links can give one folder two paths. */
function isThisFolder(folder: string): boolean {
  const [here, there] = [statOf(Deno.cwd()), statOf(folder)];
  return here !== undefined && here.dev === there?.dev && here.ino === there.ino;
}
