// Files by absolute paths of any bytes. Deno can name only those that are UTF-8, even through
// `node:fs` with a Buffer, so the others go to the POSIX tools.

import { lstatSync, rmdirSync } from "node:fs";
import {
  bytesOf,
  type ByteString,
  exchangeBytes,
  foldersAbove,
  isText,
  pathIn,
  textOf,
} from "./byte_strings.ts";

/** What is at a path. A link counts as itself. */
export interface Entry {
  kind: "file" | "link" | "folder" | "special";
  /** The nine permission bits. */
  mode: number;
  uid: number;
  gid: number;
}

export type Entries = Map<ByteString, Entry>;

const KINDS_IN_LS: Record<string, Entry["kind"]> = { "-": "file", "l": "link", "d": "folder" };

/** Whether it is something that git can record. */
export const isFileOrLink = (entry: Entry | undefined): boolean =>
  entry?.kind === "file" || entry?.kind === "link";

/** What is at these names in `root`, and at the folders above them. It never follows a link. */
export async function survey(root: string, names: Iterable<ByteString>): Promise<Entries> {
  const entries: Entries = new Map();
  for (const name of names) {
    for (const step of [...foldersAbove(name), name]) {
      const entry = entries.get(step) ?? await entryAt(pathIn(root, step));
      if (entry) entries.set(step, entry);
      if (entry?.kind !== "folder") break;
    }
  }
  return entries;
}

/** Undefined if nothing is there. Throws if it cannot tell, which must not pass for a deletion. */
export async function entryAt(path: ByteString): Promise<Entry | undefined> {
  if (!isText(path)) return await entryFromLs(path);
  const stats = lstatSync(textOf(path), { throwIfNoEntry: false });
  if (!stats) return undefined;
  const entry = { mode: stats.mode & 0o777, uid: stats.uid, gid: stats.gid };
  if (stats.isFile()) return { ...entry, kind: "file" };
  if (stats.isSymbolicLink()) return { ...entry, kind: "link" };
  return { ...entry, kind: stats.isDirectory() ? "folder" : "special" };
}

async function entryFromLs(path: ByteString): Promise<Entry | undefined> {
  const line = await shell(
    'if [ -e "$1" ] || [ -L "$1" ] || [ ! -x "${1%/*}" ]; then ls -ldn "$1"; fi',
    path,
  );
  if (!line) return undefined;
  const [letters = "", _links, uid, gid] = line.split(/ +/);
  const bits = [...letters.slice(1, 10)].map((letter) => "-ST".includes(letter) ? 0 : 1);
  return {
    kind: KINDS_IN_LS[letters.charAt(0)] ?? "special",
    mode: parseInt(bits.join(""), 2),
    uid: Number(uid),
    gid: Number(gid),
  };
}

/** Moves a file, link or folder to a path where nothing is. */
export async function move(from: ByteString, to: ByteString): Promise<void> {
  if (await entryAt(to)) throw new Error(`${textOf(to)} is in the way`);
  try {
    if (isText(from) && isText(to)) return Deno.renameSync(textOf(from), textOf(to));
  } catch (error) {
    // Only `mv` can cross to another file system.
    if ((error as { code?: string }).code !== "EXDEV") throw error;
  }
  await shell('mv "$1" "$2"', from, to);
}

/** Makes a folder, and any missing above it. Without a mode, the umask decides. */
export async function makeFolder(path: ByteString, mode?: number): Promise<void> {
  if (isText(path)) Deno.mkdirSync(textOf(path), { recursive: true, mode });
  else if (mode === undefined) await shell('mkdir -p "$1"', path);
  else await shell('mkdir -p -m "$2" "$1"', path, mode.toString(8));
}

/** Throws unless the folder is empty. */
export async function removeEmptyFolder(path: ByteString): Promise<void> {
  if (isText(path)) rmdirSync(textOf(path));
  else await shell('rmdir "$1"', path);
}

/** Removes a folder of cliff's own, if it is there, whatever the names and modes inside. */
export async function removeAll(folder: string): Promise<void> {
  // Go's module cache, for one, is read-only. Files are left alone: they may be hard links.
  const unlock = 'find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \\;';
  await shell(`rm -rf "$1" || { ${unlock}; rm -rf "$1"; }`, bytesOf(folder));
}

/** Whether a folder holds nothing but folders, at any depth. */
export async function holdsNoFile(path: ByteString): Promise<boolean> {
  return await shell('find "$1" ! -type d', path) === "";
}

export async function setMode(path: ByteString, mode: number): Promise<void> {
  if (isText(path)) Deno.chmodSync(textOf(path), mode);
  else await shell('chmod "$2" "$1"', path, mode.toString(8));
}

export async function setOwner(path: ByteString, { uid, gid }: Entry): Promise<void> {
  if (isText(path)) Deno.chownSync(textOf(path), uid, gid);
  else await shell('chown "$2" "$1"', path, `${uid}:${gid}`);
}

/** The arguments travel in the script, since Deno takes only text for a program's own. */
function shell(script: string, ...args: ByteString[]): Promise<ByteString> {
  const quoted = args.map((arg) => `'${arg.replaceAll("'", "'\\''")}'`);
  const options = { cwd: "/", clearEnv: true, env: { PATH: Deno.env.get("PATH") ?? "" } };
  return exchangeBytes("/bin/sh", options, `set -- ${quoted.join(" ")}\n${script}\n`, script);
}
