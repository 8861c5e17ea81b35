// Sections of a patch in Codex's format, each with what applying it does to the folder.

import { textOf } from "./folder.ts";

const marked = (mark, lines) => textOf(lines.map((line) => mark + line));

export function addition(game, path, lines) {
  const name = game.spell(path);
  return {
    text: `*** Add File: ${name}\n${marked("+", lines)}`,
    listed: `A ${name}`,
    apply: () => game.folder.write(path, textOf(lines)),
  };
}

export function deletion(game, path) {
  const name = game.spell(path);
  return {
    text: `*** Delete File: ${name}\n`,
    listed: `D ${name}`,
    problem: game.folder.read(path) === undefined && `Failed to read ${game.absolute(path)}`,
    apply: () => game.folder.remove(path),
  };
}

/** A hunk is { above, removed, added }, each a list of lines. */
export function update(game, path, hunks, movedTo = path) {
  const { lines, missing } = patched(game.linesIn(path), hunks);
  const name = game.spell(path);
  const move = movedTo === path ? "" : `*** Move to: ${game.spell(movedTo)}\n`;
  const body = hunks.map(({ above, removed, added }) =>
    `@@\n${marked(" ", above)}${marked("-", removed)}${marked("+", added)}`
  );
  return {
    text: `*** Update File: ${name}\n${move}${body.join("")}`,
    listed: `M ${move ? movedTo : name}`,
    problem: missing &&
      `Failed to find expected lines in ${game.absolute(path)}:\n${missing.join("\n")}`,
    apply() {
      game.folder.remove(path);
      game.folder.write(movedTo, textOf(lines));
    },
  };
}

/** Each hunk applies at its first match after the one before, even if the model meant a later one. */
function patched(before, hunks) {
  const lines = [];
  let from = 0;
  for (const { above, removed, added } of hunks) {
    const sought = [...above, ...removed];
    const at = before.findIndex((_, at) =>
      at >= from && sought.every((line, n) => before[at + n] === line)
    );
    if (at < 0) return { missing: sought };
    lines.push(...before.slice(from, at), ...above, ...added);
    from = at + sought.length;
  }
  return { lines: [...lines, ...before.slice(from)] };
}
