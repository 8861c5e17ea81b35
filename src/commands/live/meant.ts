// Which conversation a command means.

import { dirname } from "node:path";
import { UserError } from "../../base/system/errors.ts";
import { statOf } from "../../base/system/paths.ts";
import { isSuspendedAt } from "../../base/system/secret.ts";
import { printable } from "../../base/terminal/printable.ts";
import type { Target } from "../../core/server/run_notes.ts";
import { type Located, rowsAt, titleOf } from "./asking.ts";
import type { KnownTarget } from "./targets.ts";

const MOST_LISTED = 20;

/** A conversation, or a run whose first one has yet to come. */
export type Meant = ({ conversation: Located } | { run: Target }) & {
  /** About a run that may have been meant instead, and does not answer. */
  warning?: string;
};

/** A proxy's conversations; undefined if it does not answer. */
interface Answer {
  target: Target;
  rows: Located[] | undefined;
}

/** The one whose id starts with `id`. With none, this project's newest, else the newest of all. */
export async function whatIsMeant(
  targets: readonly KnownTarget[],
  id: string | undefined,
): Promise<Meant> {
  const answers = await Promise.all(
    targets.map(async (target) => ({ target, rows: await rowsAt(target) })),
  );
  const here = id === undefined ? await inThisProject(answers) : undefined;
  if (here) return here;

  const all = answers.flatMap(({ rows }) => rows ?? []).sort((a, b) =>
    b.last_active - a.last_active
  );
  const matching = all.filter((it) => it.id.startsWith(id?.toLowerCase() ?? ""));
  const [first] = matching;
  if (first && id === undefined) {
    return { conversation: all.find(({ role }) => role === "main") ?? first };
  }
  if (first && matching.every((it) => it.id === first.id)) return { conversation: first };
  if (first) throw listing(`several conversations start with ${printable(id ?? "", 40)}`, matching);

  for (const { target, rows } of answers) {
    if (rows || !await isSuspendedAt(target.origin)) continue;
    throw new UserError(`no such conversation was found, and ${await silenceOf(target)}`);
  }
  if (answers.every(({ rows }) => !rows)) throw new UserError(noProxyAmong(targets));
  if (id === undefined) throw new UserError("no conversation has come through the proxy yet");
  throw listing(`there is no conversation ${printable(id, 40)}`, all);
}

/** The same for a command that cannot wait for a first request. */
export async function conversationMeant(
  targets: readonly KnownTarget[],
  id: string | undefined,
): Promise<Located> {
  const meant = await whatIsMeant(targets, id);
  if ("conversation" in meant) return meant.conversation;
  throw new UserError(`${titleOfRun(meant.run)} has had no request yet`);
}

/** Such as "`cliff run claude` in /work/app". */
export function titleOfRun({ label, folder }: Target): string {
  return printable(`\`${label}\`${folder ? ` in ${folder}` : ""}`, 400);
}

/** The newest main conversation or unused run of the nearest folder, going up from this one. */
async function inThisProject(answers: readonly Answer[]): Promise<Meant | undefined> {
  for (const folder of thisFolderAndAbove()) {
    const isHere = sameFolderAs(folder);
    const candidates = answers.flatMap(({ target, rows }): { time: number; meant: Meant }[] => {
      if (!rows) return [];
      const main = rows.filter(({ role }) => role === "main");
      const isRunHere = isHere(target.folder);
      if (isRunHere && main.length === 0) {
        return [{ time: target.started ?? 0, meant: { run: target } }];
      }
      return main.filter((it) => isRunHere || isHere(it.folder))
        .map((conversation) => ({ time: conversation.last_active, meant: { conversation } }));
    });
    const [newest] = candidates.sort((a, b) => b.time - a.time);
    const silent = answers.find(({ target, rows }) => !rows && isHere(target.folder));
    const warning = silent && await silenceOf(silent.target);
    if (newest) return { ...newest.meant, warning };
    if (warning) throw new UserError(warning);
  }
}

function noProxyAmong([first]: readonly KnownTarget[]): string {
  return first?.isChosen
    ? `no proxy of yours is running at ${first.origin}; ` +
      "to look for others, leave out --port and --name, and unset CLIFF_PORT"
    : "no proxy of yours is running; start one with `cliff run` or `cliff enable`";
}

async function silenceOf(target: Target): Promise<string> {
  return await isSuspendedAt(target.origin)
    ? `${titleOfRun(target)} is suspended; resume it, as with \`fg\`, and try again`
    : `${titleOfRun(target)} does not answer`;
}

function listing(problem: string, rows: readonly Located[]): UserError {
  const lines = rows.slice(0, MOST_LISTED).map((it) => `\n  ${titleOf(it)}`);
  return new UserError(`${problem}${lines.length > 0 ? ":" : ""}${lines.join("")}`);
}

function thisFolderAndAbove(folder = Deno.cwd()): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...thisFolderAndAbove(dirname(folder))];
}

/** Links can give one folder two paths. */
function sameFolderAs(folder: string): (other: string | undefined) => boolean {
  const here = statOf(folder);
  return (other) => {
    const there = other ? statOf(other) : undefined;
    return here !== undefined && here.dev === there?.dev && here.ino === there.ino;
  };
}
