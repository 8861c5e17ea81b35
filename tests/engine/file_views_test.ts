// Whatever an agent does to a real folder, what a summary shows as current is what the folder holds.
//
// For a longer search, which also shrinks what it finds: `deno test … -- RUNS SEED`.

import assert from "node:assert/strict";
import { relative, resolve } from "node:path";
import * as fc from "fast-check";
import { forwarder } from "../support/engine.ts";
import { FIRST_PATHS, MADE_UP_WORD } from "../support/file_game/folder.ts";
import { Game } from "../support/file_game/game.ts";
import { MOVES } from "../support/file_game/moves.ts";
import { update } from "../support/file_game/patches.ts";
import { PLAYERS } from "../support/file_game/players.ts";
import { currentViews, gapRange, isGap, withoutBlankEnd } from "../support/file_views.ts";

const [numRuns = 3, seed = 1] = Deno.args.map(Number);
const SETTINGS = { threshold: 8000, keepRecent: 1, calibrate: false };

const turns = fc.array(
  fc.record({
    move: fc.noBias(fc.constantFrom(...MOVES)),
    seed: fc.noShrink(fc.noBias(fc.nat())),
    // Without an end, the next move's calls are parallel to this one's.
    next: fc.noBias(fc.constantFrom("end", "end", "end", "end", "go on", "go on", "cliff")),
  }),
  { maxLength: 80, size: "max" },
);

/** The view's stretches of lines, each with the gaps on either side of it. */
function stretchesOf(lines) {
  const stretches = [{ lines: [] }];
  for (const line of lines) {
    if (!isGap(line)) stretches.at(-1).lines.push(line);
    else {
      stretches.at(-1).gapAfter = line;
      stretches.push({ gapBefore: line, lines: [] });
    }
  }
  return stretches;
}

/** Whether a stretch stands at index `at` of the file, and its gaps say truly where that is. */
function standsAt(real, at, { gapBefore, lines, gapAfter }) {
  const [before, after] = [gapBefore && gapRange(gapBefore), gapAfter && gapRange(gapAfter)];
  const end = at + lines.length;
  if (gapBefore ? before && before.last !== at : at !== 0) return false;
  if (gapAfter ? after && after.first !== end + 1 : real.slice(end).some(Boolean)) return false;
  return lines.every((line, n) => {
    // Beside a gap with no numbers, a line may be part of one.
    const mayLackStart = n === 0 && gapBefore && !before;
    const mayLackEnd = n === lines.length - 1 && gapAfter && !after;
    const whole = real[at + n];
    if (mayLackStart) return mayLackEnd ? whole?.includes(line) : whole?.endsWith(line);
    return mayLackEnd ? whole?.startsWith(line) : whole === line;
  });
}

function realLines({ folder }, subject) {
  const text = folder.read(relative(folder.root, resolve(folder.root, subject)));
  assert.ok(text !== undefined, `${subject} is shown, but there is no such file`);
  // Some tools number the nothing that follows the last line end, and it cannot be told from a line.
  return text.split("\n");
}

const CHECKS = {
  file(game, { subject, lines }) {
    const real = realLines(game, subject);
    if (!lines.some(isGap)) {
      return assert.deepEqual(
        lines,
        withoutBlankEnd(real),
        `${subject} has no gap, yet is not whole`,
      );
    }
    for (const stretch of stretchesOf(lines).filter(({ lines }) => lines.length > 0)) {
      assert.ok(
        real.some((_, at) => standsAt(real, at, stretch)),
        `${subject} does not have ${JSON.stringify(stretch)}. It has:\n${real.join("\n")}`,
      );
    }
  },

  outline(game, { subject, lines }) {
    const real = realLines(game, subject);
    const untrue = lines.filter((line) => !isGap(line) && !real.some((it) => it.includes(line)));
    assert.deepEqual(untrue, [], `the outline of ${subject} has lines that the file lacks`);
  },

  /** The command would print the same lines of files now. */
  output(game, { subject, lines }) {
    const ran = game.commands.filter(({ command }) => subject.includes(command));
    assert.ok(ran.length > 0, `no such command was run: ${subject}`);
    const now = ran.map(({ command, within }) => game.folder.run(command, within).output).join("");
    const untrue = lines.filter((line) => MADE_UP_WORD.test(line) && !now.includes(line));
    assert.deepEqual(untrue, [], `${subject} no longer prints these`);
  },
};

/** Plays the turns, checks the summary at each cliff, and gives the views that each cliff showed. */
async function play(player, turns) {
  using game = new Game(player);
  const forward = forwarder(SETTINGS);
  const shown = [];
  const send = async () => {
    game.endStep();
    const { cliffs, summary } = await forward(game.talk);
    if (cliffs === 0) return false;
    const views = currentViews(summary);
    try {
      for (const view of views) CHECKS[view.kind](game, view);
    } catch (cause) {
      throw new Error(`after:\n${game.log.join("\n")}\n\nthe summary is:\n${summary}`, { cause });
    }
    shown.push(views);
    return true;
  };
  const untilCliff = async () => {
    await send();
    do game.lookAround(1200); while (!await send());
  };
  for (const { move, seed, next } of turns) {
    game.play(move, seed);
    if (next === "cliff") await untilCliff();
    else if (next === "end" || game.mustEndStep) await send();
  }
  await untilCliff();
  return shown;
}

const EDITED = "// Edited";

function readEveryFile(game) {
  game.rejects = false;
  for (const path of FIRST_PATHS) {
    if (game.player.read) game.read(path);
    else game.shell(`cat ${path}`);
  }
}

function editEveryFile(game) {
  for (const path of FIRST_PATHS) {
    const [first] = game.linesIn(path);
    const hunk = { above: [], removed: [first], added: [EDITED] };
    if (game.player.edit) game.edit(path, first, EDITED);
    else game.patch([update(game, path, [hunk])]);
  }
}

for (const [index, [name, player]] of Object.entries(PLAYERS).entries()) {
  Deno.test(`${name}: what a summary shows as current is in the real files`, async () => {
    const cliffs = [];
    const property = async (turns) => void cliffs.push(...await play(player, turns));
    await fc.assert(fc.asyncProperty(turns, property), {
      numRuns,
      seed: seed * 100 + index,
      endOnFailure: Deno.args.length === 0,
    });
    const files = cliffs.flat().filter(({ kind }) => kind === "file");
    assert.ok(
      files.length >= cliffs.length / 2,
      `${files.length} views at ${cliffs.length} cliffs`,
    );
  });

  Deno.test(`${name}: files that were read and edited are shown whole, with their edits`, async () => {
    const steps = [readEveryFile, editEveryFile].map((move) => ({ move, seed: 0, next: "end" }));
    const views = (await play(player, steps)).at(-1);
    const whole = views.filter(({ kind, lines }) => kind === "file" && !lines.some(isGap));
    assert.deepEqual(whole.map(({ lines }) => lines[0]), FIRST_PATHS.map(() => EDITED));
  });
}
