// Which spellings of a path may mean the same file. The agent's folder is not always known.

import { posix } from "node:path";
import { EVERY_FILE } from "./action.ts";

/** Two paths that agree in so many of their last parts may be the same file. */
const MOST_PARTS = 8;
const WILDCARD = /[*?[\]{}]/;

export function isAbsolute(path: string): boolean {
  return /^(?:\/|[a-z]:\/)/i.test(path);
}

/** The path with forward slashes and no `.` in it, from `folder` if it is relative. */
export function resolved(path: string, folder = ""): string {
  const slashed = path.replaceAll("\\", "/");
  const start = isAbsolute(slashed) || slashed.startsWith("~") ? "" : folder;
  return posix.join(start, slashed).replace(/(?<=.)\/$/, "");
}

/** The last part of a resolved path. */
export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** `c`, `b/c` and `a/b/c` for `/a/b/c`, without the parts that say nothing of where it is. */
export function endingsOf(path: string): string[] {
  const parts = path.split("/").filter((part) => part !== "" && part !== ".." && part !== "~");
  let ending = "";
  return parts.slice(-MOST_PARTS).reverse()
    .map((part) => ending = ending === "" ? part : `${part}/${ending}`);
}

/** Whether two paths may be the same file. */
export function mayBeSame(one: string, other: string): boolean {
  return one === other || endsInPath(one, other) || endsInPath(other, one);
}

function endsInPath(path: string, ending: string): boolean {
  return path[path.length - ending.length - 1] === "/" && path.endsWith(ending);
}

/** A test for the paths that may be in this folder, or may match this glob. */
export function coveredBy(spelled: string, folder: string): (path: string) => boolean {
  const pattern = resolved(spelled);
  const pieces = pattern.split(WILDCARD);
  const [opening = "", ending] = pieces.length > 1
    ? [pieces[0], pieces.at(-1)]
    : [`${pattern}/`, ""];
  const isEnded = (path: string) => `${path}/`.includes(`${ending}/`);
  if (pattern === EVERY_FILE || /^(?:\.\.\/)*$/.test(opening)) return isEnded;
  if (!isAbsolute(opening)) {
    const inside = `/${opening.replace(/^(?:\.\.\/|~\/)+/, "")}`;
    return (path) => `/${path}`.includes(inside) && isEnded(path);
  }
  const holdsTheFolder = `${folder}/`.startsWith(opening);
  const endings = endingsOf(`${opening}.`).map((it) => it.slice(0, -1)).filter(Boolean);
  return (path) => {
    const isInside = isAbsolute(path)
      ? path.startsWith(opening)
      : holdsTheFolder || endings.some((it) => path.startsWith(it));
    return isInside && isEnded(path);
  };
}
